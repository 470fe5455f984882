# SPDX-License-Identifier: GPL-2.0-only
"""For each figure that misses its goal, the worst that flower may do instead.

A floor is about 5 % short of what was measured.  A test fails once the goal is met, or the figure
is MOST_SLACK beyond the floor.
"""

MOST_SLACK = 0.15

# For the median of test_flower.py's seeds
SIMULATOR_FLOORS = {
    "aqm-fq_codel-land": {"kept": 72},
    "fifty-downloads": {"rival": 54},
    "people-busy-web-geo": {"spare": 37},
    "people-downloads-ship": {"wait": 116},
    "people-light-web-geo": {"spare": 60},
    "people-light-web-land": {"spare": 80},
    "people-video-geo": {"spare": 4.2},
    "people-video-land": {"spare": 47},
    "rate-drop-slow": {"use": 78},
    "twin-lte-down": {"use": 53},
    "twin-umts-up": {"use": 69},
    "twin-viasat": {"use": 66},
    "yield-bbr-geo": {"kept": 89, "back": 75},
    "yield-cubic-geo": {"kept": 91},
}

# For its first seed
KERNEL_FLOORS = {
    "fifty-downloads": {"rival": 48},
    "many-addresses-50": {"kept": 76},
    "people-busy-web-geo": {"spare": 40},
    "people-downloads-ship": {"wait": 120},
    "people-light-web-geo": {"spare": 60},
    "people-light-web-land": {"spare": 79},
    "people-video-geo": {"spare": 2.9},
    "people-video-land": {"spare": 49},
    "rival-8-beside-cubic-ship": {"back": 74},
    "rough-rate-falls": {"use": 8.6},
    "twin-viasat": {"use": 52},
    "yield-bbr-geo": {"back": 72},
}

# Downloads on GEO in the kernel, by the server's controller and the rival's
KERNEL_DOWNLOAD_FLOORS = {
    "bbr-beside-cubic": {"use": 84, "q95": 28, "back": 55},
}

# Downloads from a CUBIC server, in the simulator and on the first seed
DOWNLOAD_FLOORS = {
    "aqm-codel-land": {"back": 68},
    "aqm-fq_codel-land": {"kept": 55, "back": 66},
    "aqm-pie-geo": {"kept": 77, "back": 50},
    "crowd-32-on-1m": {"q95": 120},
    "people-busy-web-geo": {"spare": 48},
    "people-downloads-ship": {"wait": 132},
    "people-light-web-geo": {"wait": 129},
    "people-light-web-land": {"wait": 118},
    "people-video-geo": {"spare": 17},
    "people-video-land": {"spare": 42, "wait": 123},
    "reported-burst-loss-2.6-geo": {"use": 16},
    "reported-normal-jitter-geo": {"mid": 70},
    "reported-slow-uplink": {"kept": 85},
    "rival-32-beside-cubic-land": {"back": 78},
    "rival-8-beside-cubic-geo": {"kept": 86},
    "rival-8-beside-cubic-ship": {"kept": 88},
    "rival-cubic-policer": {"kept": 51},
    "rival-own-interface": {"kept": 48},
    "rough-4mb-requests-geo": {"added": 367},
    "rough-bucket-geo": {"first": 74, "added": 27},
    "rough-burst-loss-geo": {"use": 62},
    "rough-jitter-30-geo": {"use": 79},
    "rough-loss-2-geo": {"use": 3.4},
    "rough-loss-geo": {"use": 25},
    "rough-policer-geo": {"use": 37},
    "rough-repairs-geo": {"use": 78},
    "rough-slow-reader": {"use": 71},
    "twin-lte-down": {"use": 43},
    "twin-viasat": {"use": 72},
    "yield-bbr-geo": {"kept": 89},
    "yield-cubic-geo": {"kept": 92},
    "yield-cubic-geo-first": {"back": 64},
    "yield-cubic-geo-shallow": {"kept": 89, "back": 71},
    "yield-reno-geo-shallow": {"kept": 45},
}
