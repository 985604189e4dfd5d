# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The smile as a signature
#
# Does the way a face moves tell you whose face it is? Make this one smile.

# %% tags=["hide-input"]
import numpy as np

import smileid as si
from smileid import plots

frame = si.Frame(height=280, width=256, eye_distance=88, eye_row=104)
x, y = frame.face_coordinates()
oval = np.clip(6 * (1 - np.hypot(x / 1.15, (y - 0.4) / 1.5)), 0, 1)


def measure(seed):
    """Frames of one person's smile, from rest to its height, and the field of each."""
    still = si.datasets.Variation(head_motion=0, noise=0, lighting=0)
    clip = si.datasets.simulate_clips(
        1,
        1,
        variation=still,
        frame=frame,
        seed=seed,
        duration=1,
        frame_rate=48,
        colour=True,
    ).isel(sample=0)
    rising = clip.strength.values[: clip.strength.values.argmax() + 1]
    frames = clip.frames[[abs(rising - level).argmin() for level in np.linspace(0, 1, 7)]]
    grey = frames.mean("rgb", keep_attrs=True)
    return frames, oval * si.ffd(grey.isel(time=0, drop=True), grey)


people = {"A": measure(14), "B": measure(2), "C": measure(7)}


def show(step, person):
    frames, fields = person
    motion = plots.colour_field(
        fields[step], "Its motion", limit=14, over=frames[0].mean("rgb"), size=340
    )
    return [
        plots.picture(frames[step], "The face", size=340),
        motion.arrows(fields[step], step=12, colour="#20242b"),
    ]


plots.explore(
    show,
    step=plots.slider({f"{step} of 6": step for step in range(7)}, "Smile", start="4 of 6"),
    person=plots.slider(people, "Person"),
    caption="Simulated faces. The field on the right is measured from two pictures alone, the "
    "face at rest and the face on the left. Hue gives the direction in which the skin moved, "
    "shown inside an oval around the face.",
    alt="A drawn face breaks into a smile. Beside it, arrows and colours spread from the "
    "corners of the mouth up into the cheeks.",
)

# %% [markdown]
# ## What this book finds
#
# A smile can be measured from two photos in milliseconds, and on simulated people the measured field tells one person
# from another, with fewer errors by our method than by the published ones. But it does so even when nobody has a
# personal way of smiling, so the low error rates owe more to a face's shape and looks than to its style, and no open
# data can yet settle the question for real people. When the task is instead to recognise a face despite its
# expression, the published way of weighting the face mostly does worse than no weights, and letting each patch of the
# face find its own place does best.
#
# The book rebuilds the *smile paper*, [Zafeiriou and Pantic (2011)](../book/bibliography.md#zafeiriou2011), and the
# *weighting paper*, [Zhang and Martínez (2004)](../book/bibliography.md#zhang2004),
# and then tests what they left open. Every figure is
# computed by the code on its page, and every caption says whether its faces are real or simulated.
#
# ## Where to start
#
# > **If you are a student,** you need some linear algebra and a little Python.
# >
# > 1. See the whole idea in [A smile in five minutes](five_minutes.py).
# > 2. Learn to measure motion, from [Faces, alignment and episodes](faces.py) onward.
# > 3. Turn motion into a decision, from [Complex PCA](complex_pca.py) onward.
# > 4. Turn the problem round in [Robust optical flow](optical_flow.py) and the two chapters after it.
#
# > **If you are a researcher,** begin with the evidence.
# >
# > 1. Read [Results and benchmarks](../book/results.md) and
# >    [Where we depart from the papers](../book/departures.md).
# > 2. See what could fool you in [Is it really motion?](really_motion.py)
# > 3. Run the methods on [Your own recordings](own_recordings.py), with the [API reference](../book/api.md) at hand.
# > 4. Read [Ethics and limits](../book/ethics.md) before you record anyone.
#
# ## Run it yourself
#
# The sliders on these pages step through results that were computed ahead. To change the code behind them, run this
# in a copy of the repository. It installs what it needs and opens the chapters in JupyterLab.
#
# ```bash
# make lab
# ```
#
# The download button at the top of each chapter also gives it as a notebook.
