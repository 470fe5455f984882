# SPDX-License-Identifier: GPL-2.0-only
"""For each figure that misses its goal, the worst that flower may do instead.

A floor is about 5 % short of what was measured.  A test fails once the goal is met, or the figure
is MOST_SLACK beyond the floor.
"""

MOST_SLACK = 0.15

# For the median of test_flower.py's seeds
SIMULATOR_FLOORS = {
    "aqm-fq_codel-land": {"kept": 52},
    "aqm-pie-geo": {"kept": 80},
    "fifty-downloads": {"rival": 54},
    "people-busy-web-geo": {"spare": 34},
    "people-downloads-ship": {"wait": 116},
    "people-light-web-geo": {"spare": 63, "wait": 123},
    "people-light-web-land": {"wait": 117},
    "people-video-geo": {"spare": 4.0},
    "people-video-land": {"spare": 63, "wait": 118},
    "shaper-burst-geo": {"use": 85},
    "thin-buffer": {"kept": 70},
    "twin-viasat": {"use": 70},
    "yield-bbr-geo": {"kept": 89, "back": 75},
}

# For its first seed
KERNEL_FLOORS = {
    "fifty-downloads": {"rival": 48},
    "many-addresses-50": {"kept": 78},
    "people-busy-web-geo": {"spare": 38},
    "people-downloads-ship": {"wait": 128},
    "people-light-web-geo": {"spare": 62},
    "people-light-web-land": {"wait": 119},
    "people-video-geo": {"spare": 12.3},
    "people-video-land": {"spare": 63},
    "rival-8-beside-cubic-ship": {"back": 75},
    "rival-cubic-policer": {"kept": 72},
    "twin-viasat": {"use": 73},
}

# Downloads on GEO in the kernel, by the server's controller and the rival's
KERNEL_DOWNLOAD_FLOORS = {
    "bbr-beside-cubic": {"use": 84, "back": 58},
}

# Downloads from a CUBIC server, in the simulator and on the first seed
DOWNLOAD_FLOORS = {
    "aqm-fq_codel-land": {"kept": 55, "back": 64},
    "aqm-pie-geo": {"back": 35},
    "people-downloads-ship": {"wait": 132},
    "people-light-web-geo": {"wait": 121},
    "people-light-web-land": {"wait": 118},
    "people-video-geo": {"spare": 18.6},
    "people-video-land": {"spare": 50, "wait": 123},
    "reported-burst-loss-2.6-geo": {"use": 16},
    "reported-normal-jitter-geo": {"mid": 60},
    "reported-slow-uplink": {"kept": 79},
    "rival-8-beside-cubic-geo": {"kept": 86},
    "rival-8-beside-cubic-ship": {"kept": 88},
    "rival-cubic-policer": {"kept": 51},
    "rival-own-interface": {"kept": 48},
    "rough-4mb-requests-geo": {"added": 367},
    "rough-bucket-geo": {"first": 74, "use": 89, "added": 45},
    "rough-burst-loss-geo": {"use": 74},
    "rough-loss-2-geo": {"use": 3.4},
    "rough-loss-geo": {"use": 28},
    "rough-policer-geo": {"use": 39},
    "rough-repairs-geo": {"use": 78},
    "rough-slow-reader": {"use": 81},
    "rough-wifi-then-geo": {"added": 62},
    "twin-lte-down": {"use": 48},
    "twin-viasat": {"use": 80},
    "yield-bbr-geo": {"kept": 89, "back": 73},
    "yield-cubic-geo": {"kept": 92},
    "yield-cubic-geo-first": {"back": 64},
    "yield-cubic-geo-shallow": {"kept": 89, "back": 24},
    "yield-reno-geo-shallow": {"kept": 50},
}
