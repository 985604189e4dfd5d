"""Following a head through a video: registration keeps hold of it, and dlib finds it and its pupils."""

import numpy as np

from ..motion.rigid import UpperFace
from .eyes import find_faces, points_near, pupils

# Correlations with the remembered face: enough to keep hold of it, to pick it up again, and to need no check.
HELD, RECOGNISED, CERTAIN = 0.4, 0.6, 0.7
CHECK_SECONDS = 4.0
SMALLEST_FACE = 0.05  # of the picture's longer side


def _distance(eyes: np.ndarray) -> float:
    return float(np.linalg.norm(eyes[1] - eyes[0]))


def _inside(eyes: np.ndarray, picture: np.ndarray) -> bool:
    margin = _distance(eyes) / 4
    return bool((eyes >= margin).all() and (eyes + margin < picture.shape[::-1]).all())


class Head:
    """One head in successive frames. Given a picture and its pupils, it never calls dlib."""

    def __init__(self, name: str, picture: np.ndarray | None = None, eyes: np.ndarray | None = None) -> None:
        self.name, self.detects = name, eyes is None
        self.face: UpperFace | None = None
        self.match, self.looked, self.lost = 0.0, -np.inf, np.inf
        if picture is not None and eyes is not None:
            self._remember(picture, eyes)

    def locate(self, picture: np.ndarray, time: float) -> np.ndarray | None:
        """The pupils in the next frame, or None while the face is hidden, turned away or gone."""
        if self.face is not None:
            self._register(self.face, picture, reach=1)
        self.lost = np.inf if self.match else min(self.lost, time)
        # The longer a face has been away, the more rarely it is looked for.
        pause = CHECK_SECONDS if self.match else np.clip((time - self.lost) / 4, 0.2, 2)
        if self.match < CERTAIN and time >= self.looked + pause:
            self.looked = time
            if self.detects:
                self._detect(picture)
            elif self.face is not None and not self.match:
                self._register(self.face, picture, min(round(max(picture.shape) / _distance(self.eyes)), 16))
        if not self.match:
            return None
        # As a head turns, dlib's points stay on the eyes better than a flat template does.
        return pupils(points_near(picture, self.eyes)) if self.detects else self.eyes

    def _remember(self, picture: np.ndarray, eyes: np.ndarray) -> None:
        self.face, self.eyes, self.match = UpperFace(picture, eyes, finest=24), eyes, 1.0
        # From frame to frame one level is enough. Brows and cheeks steady it through blinks; the nose is left
        # out, since a nod moves it so far that the face would seem to change size.
        frame, template, _ = self.face.levels[-1]
        x, y = frame.face_coordinates()
        self.face.levels = [(frame, template, (y > -0.3) & ((y < 0.35) | (abs(x) > 0.3)))]

    def _register(self, face: UpperFace, picture: np.ndarray, reach: int) -> None:
        """Move the pupils to the remembered face, searching if the match drops. A lost face matches 0."""
        least = HELD if self.match else RECOGNISED
        eyes, match = face.follow(picture, self.eyes)
        if match < max(self.match - 0.15, least):
            searched = face.follow(picture, face.search(picture, self.eyes, reach))
            eyes, match = max((eyes, match), searched, key=lambda found: found[1])
        pose = complex(*(eyes[1] - eyes[0])) / complex(*(face.eyes[1] - face.eyes[0]))
        plausible = 0.4 < abs(pose) < 2.5 and abs(np.angle(pose)) < 1 and _inside(eyes, picture)
        self.eyes, self.match = (eyes, match) if plausible and match >= least else (self.eyes, 0.0)

    def _detect(self, picture: np.ndarray) -> None:
        faces = [eyes for eyes in map(pupils, find_faces(picture, SMALLEST_FACE)) if _inside(eyes, picture)]
        if len(faces) > 1 and self.face is None:
            raise ValueError(
                f"There are {len(faces)} faces of like size in {self.name}. Crop it, or give the eyes."
            )
        if len(faces) > 1 or self.match:  # only a face that is where ours was can be ours
            faces = [eyes for eyes in faces if np.abs(eyes - self.eyes).max() < _distance(self.eyes)]
        if faces:
            self._remember(picture, faces[0])
