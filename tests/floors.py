# SPDX-License-Identifier: GPL-2.0-only
"""For each figure that misses its goal, the worst that flower may do instead.

A floor is about 5 % short of what was measured.  A test fails once the goal is met, or the figure
is MOST_SLACK beyond the floor.
"""

MOST_SLACK = 0.15

# For the median of test_flower.py's seeds
SIMULATOR_FLOORS = {
    "aqm-fq_codel-land": {"kept": 62},
    "aqm-pie-geo": {"kept": 80},
    "fifty-downloads": {"rival": 54},
    "people-busy-web-geo": {"wait": 121},
    "people-downloads-ship": {"wait": 116},
    "people-light-web-geo": {"wait": 123},
    "people-light-web-land": {"wait": 117},
    "people-video-geo": {"spare": 4.0},
    "people-video-land": {"spare": 57, "wait": 118},
    "rate-drop-slow": {"use": 78},
    "twin-umts-up": {"use": 76},
    "twin-viasat": {"use": 78},
    "yield-bbr-geo": {"kept": 89, "back": 75},
    "yield-cubic-geo": {"kept": 91},
    "yield-cubic-geo-shallow": {"kept": 90},
}

# For its first seed
KERNEL_FLOORS = {
    "fifty-downloads": {"rival": 48},
    "hosts-3-late-land": {"jain": 86},
    "many-addresses-50": {"kept": 72},
    "people-busy-web-geo": {"wait": 129},
    "people-downloads-ship": {"wait": 120},
    "people-light-web-geo": {"wait": 127},
    "people-light-web-land": {"wait": 119},
    "people-video-geo": {"spare": 4.3},
    "people-video-land": {"spare": 49},
    "rough-rate-falls": {"use": 8.6},
    "twin-viasat": {"use": 78},
    "yield-bbr-geo": {"back": 72},
}

# Downloads on GEO in the kernel, by the server's controller and the rival's
KERNEL_DOWNLOAD_FLOORS = {
    "bbr-beside-cubic": {"use": 84, "q95": 28, "back": 55},
    "cubic-beside-cubic": {"kept": 94},
}

# Downloads from a CUBIC server, in the simulator and on the first seed
DOWNLOAD_FLOORS = {
    "aqm-fq_codel-land": {"kept": 55, "back": 71},
    "aqm-pie-geo": {"back": 50},
    "people-downloads-ship": {"wait": 132},
    "people-light-web-geo": {"wait": 129},
    "people-light-web-land": {"wait": 118},
    "people-video-geo": {"spare": 17},
    "people-video-land": {"spare": 46, "wait": 123},
    "reported-burst-loss-2.6-geo": {"use": 16},
    "reported-normal-jitter-geo": {"mid": 70},
    "reported-slow-uplink": {"kept": 85},
    "rival-8-beside-cubic-geo": {"kept": 86},
    "rival-8-beside-cubic-ship": {"kept": 88},
    "rival-cubic-policer": {"kept": 51},
    "rival-own-interface": {"kept": 48},
    "rough-4mb-requests-geo": {"added": 367},
    "rough-bucket-geo": {"first": 74, "added": 27},
    "rough-burst-loss-geo": {"use": 74},
    "rough-loss-2-geo": {"use": 3.4},
    "rough-loss-geo": {"use": 28},
    "rough-policer-geo": {"use": 37},
    "rough-slow-reader": {"use": 68},
    "twin-viasat": {"use": 80},
    "yield-bbr-geo": {"kept": 89},
    "yield-cubic-geo": {"kept": 92},
    "yield-cubic-geo-first": {"back": 51},
    "yield-cubic-geo-shallow": {"kept": 89, "back": 66},
    "yield-reno-geo-shallow": {"kept": 58},
}
