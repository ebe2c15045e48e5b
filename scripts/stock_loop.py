"""The peer of the video benchmarks: MediaPipe as its guide uses it, on every frame.

python scripts/stock_loop.py TASK_FILE PEOPLE VIDEO...
"""

import sys
from collections.abc import Iterator
from typing import Any

import cv2
import mediapipe as mp


def stock_poses(task: str, people: int, video: str) -> Iterator[Any]:
    """Each frame's landmarks."""
    vision = mp.tasks.vision
    options = vision.PoseLandmarkerOptions(
        mp.tasks.BaseOptions(task), vision.RunningMode.VIDEO, people
    )
    capture, index = cv2.VideoCapture(video), 0
    with vision.PoseLandmarker.create_from_options(options) as landmarker:
        while (read := capture.read())[0]:
            image = mp.Image(mp.ImageFormat.SRGB, cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB))
            yield landmarker.detect_for_video(
                image, int(1000 * index / capture.get(cv2.CAP_PROP_FPS))
            ).pose_landmarks
            index += 1


if __name__ == "__main__":
    found = [
        bool(poses)
        for video in sys.argv[3:]
        for poses in stock_poses(sys.argv[1], int(sys.argv[2]), video)
    ]
    print(f"poses in {sum(found)} of {len(found)} frames")
