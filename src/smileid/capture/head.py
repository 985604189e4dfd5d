"""Following a head through a video: dlib finds it now and then, and registration follows it in between."""

import numpy as np

from ..motion.rigid import UpperFace
from .eyes import find_faces, pupils

# Correlations with the remembered face. A stranger or a wall can reach the lower one, so it only keeps a hold.
HELD, RECOGNISED = 0.45, 0.7
SMALLEST_FACE = 0.05  # of the picture's longer side
REFRESH_SECONDS = 4.0


class Head:
    """One head in successive frames. Given a picture and its pupils it never calls dlib."""

    def __init__(self, name: str, picture: np.ndarray | None = None, eyes: np.ndarray | None = None) -> None:
        self.name, self.detects = name, eyes is None
        self.face: UpperFace | None = None
        self.match, self.seen, self.next_look = 0.0, -np.inf, -np.inf
        if picture is not None and eyes is not None:
            self._remember(picture, eyes)

    def locate(self, picture: np.ndarray, time: float) -> np.ndarray | None:
        """The pupils in the next frame, or None while the face is hidden, turned away or gone."""
        held = self.match >= HELD
        self.match = self._register(picture, self.match - 0.15 if held else RECOGNISED, held)
        if self.match < RECOGNISED and time >= self.next_look:
            self._look_everywhere(picture)
            # The longer a face has been away, the more rarely it is looked for.
            self.seen = time if self.seen == -np.inf else self.seen
            self.next_look = time + (
                REFRESH_SECONDS if self.match else np.clip((time - self.seen) / 4, 0.2, 2)
            )
        if not self.match:
            self.next_look = min(self.next_look, time + 0.2) if held else self.next_look
            return None
        self.seen = time
        return self.eyes

    def _remember(self, picture: np.ndarray, eyes: np.ndarray) -> None:
        self.face, self.eyes, self.match = UpperFace(picture, eyes, finest=24), eyes, 1.0
        # Brows move all the time in conversation, and would drag the pose with them.
        frame, template, _ = self.face.levels[-1]
        self.face.levels = [(frame, template, frame.face_coordinates()[1] > -0.12)]

    def _register(self, picture: np.ndarray, expected: float, held: bool, reach: float = 1.0) -> float:
        """Move the pupils to the remembered face and return the match, or return 0."""
        if self.face is None:
            return 0.0
        eyes, match = self.face.follow(picture, self.eyes)
        if match < max(expected, HELD):
            searched = self.face.follow(picture, self.face.search(picture, self.eyes, reach))
            eyes, match = max((eyes, match), searched, key=lambda found: found[1])
        pose = complex(*(eyes[1] - eyes[0])) / complex(*(self.face.eyes[1] - self.face.eyes[0]))
        plausible = 0.4 < abs(pose) < 2.5 and abs(np.angle(pose)) < 1
        inside = (eyes >= 0).all() and (eyes < picture.shape[::-1]).all()
        if not (plausible and inside and match >= (HELD if held else RECOGNISED)):
            return 0.0
        self.eyes = eyes
        return match

    def _look_everywhere(self, picture: np.ndarray) -> None:
        if not self.detects:
            across = max(picture.shape) / np.linalg.norm(self.eyes[1] - self.eyes[0])
            self.match = self.match or self._register(picture, RECOGNISED, False, min(round(across), 12))
            return
        faces = [pupils(points) for points in find_faces(picture, SMALLEST_FACE)]
        if len(faces) > 1 and self.face is None:
            raise ValueError(
                f"There are {len(faces)} faces of like size in {self.name}. Crop it, or give the eyes."
            )
        if len(faces) > 1 or self.match:  # only the face that is where ours was can be ours
            distance = np.linalg.norm(self.eyes[1] - self.eyes[0])
            faces = [eyes for eyes in faces if np.abs(eyes - self.eyes).max() < distance]
        if faces:
            self._remember(picture, faces[0])
