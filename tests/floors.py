# SPDX-License-Identifier: GPL-2.0-only
"""For each figure that misses its goal, the worst that flower may do instead.

A floor is about 5 % short of what was measured.  A test fails once the goal is met, or the figure
is MOST_SLACK beyond the floor.
"""

MOST_SLACK = 0.15

# For the median of test_flower.py's seeds
SIMULATOR_FLOORS = {
    "aqm-fq_codel-land": {"kept": 50},
    "fifty-downloads": {"rival": 54},
    "people-busy-web-geo": {"spare": 32},
    "people-downloads-ship": {"wait": 116},
    "people-light-web-geo": {"spare": 63, "wait": 123},
    "people-light-web-land": {"wait": 117},
    "people-video-geo": {"spare": 4.0},
    "people-video-land": {"spare": 63, "wait": 118},
    "twin-lte-down": {"use": 60},
    "twin-umts-up": {"use": 76},
    "twin-viasat": {"use": 67},
    "yield-bbr-geo": {"kept": 89, "back": 75},
}

# For its first seed
KERNEL_FLOORS = {
    "fifty-downloads": {"rival": 48},
    "many-addresses-50": {"kept": 78},
    "people-busy-web-geo": {"spare": 37},
    "people-downloads-ship": {"wait": 127},
    "people-light-web-geo": {"spare": 62, "wait": 116},
    "people-light-web-land": {"wait": 119},
    "people-video-geo": {"spare": 11.9},
    "people-video-land": {"spare": 59},
    "rival-8-beside-cubic-ship": {"back": 75},
    "rival-cubic-policer": {"kept": 69},
    "twin-viasat": {"use": 67},
}

# Downloads on GEO in the kernel, by the server's controller and the rival's
KERNEL_DOWNLOAD_FLOORS = {
    "bbr-beside-cubic": {"use": 83, "back": 59},
    "cubic-beside-cubic": {"back": 70},
}

# Downloads from a CUBIC server, in the simulator and on the first seed
DOWNLOAD_FLOORS = {
    "aqm-fq_codel-land": {"kept": 58},
    "aqm-pie-geo": {"back": 38},
    "people-busy-web-geo": {"spare": 50},
    "people-downloads-ship": {"wait": 132},
    "people-light-web-geo": {"wait": 129},
    "people-light-web-land": {"wait": 118},
    "people-video-geo": {"spare": 19.4},
    "people-video-land": {"spare": 53, "wait": 123},
    "reported-burst-loss-2.6-geo": {"use": 13.0},
    "reported-normal-jitter-geo": {"mid": 54},
    "reported-slow-uplink": {"kept": 85},
    "rival-8-beside-cubic-geo": {"kept": 86},
    "rival-8-beside-cubic-ship": {"kept": 88},
    "rival-cubic-policer": {"kept": 51},
    "rival-own-interface": {"kept": 48},
    "rough-4mb-requests-geo": {"added": 389},
    "rough-bucket-geo": {"first": 74, "use": 89, "added": 45},
    "rough-burst-loss-geo": {"use": 57},
    "rough-loss-2-geo": {"use": 3.4},
    "rough-loss-geo": {"use": 26},
    "rough-policer-geo": {"use": 37},
    "rough-repairs-geo": {"use": 78},
    "rough-wifi-then-geo": {"added": 62},
    "twin-lte-down": {"use": 59},
    "twin-viasat": {"use": 75},
    "yield-bbr-geo": {"kept": 89, "back": 75},
    "yield-cubic-geo": {"kept": 92},
    "yield-cubic-geo-first": {"back": 65},
    "yield-cubic-geo-shallow": {"kept": 89, "back": 39},
    "yield-reno-geo-shallow": {"kept": 59},
}
