"""Prints OpenCV's corners of an image as JSON, for each of the settings in a JSON list."""

import json
import sys

import cv2

image = cv2.imread(sys.argv[1], cv2.IMREAD_GRAYSCALE)
found = [
    cv2.goodFeaturesToTrackWithQuality(
        image, most, quality, distance, None, blockSize=window, useHarrisDetector=kind == "harris"
    )
    for kind, window, most, quality, distance in json.loads(sys.argv[2])
]
print(json.dumps([[places.reshape(-1, 2).tolist(), r.ravel().tolist()] for places, r in found]))
