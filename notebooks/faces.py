# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Faces, alignment and episodes
#
# A camera records a head that sways, blinks, talks and now and then smiles. How do we cut from that the two pictures
# that describe a smile, so that they differ by the smile and by nothing else?

# %% tags=["hide-input"]
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import smileid as si
from smileid import plots

script = [
    ("blink", 0.3, 0.7),
    ("speech", 0.9, 2.7),
    ("smile", 3.0, 5.4),
    ("purse", 5.7, 6.9),
    ("turn", 7.1, 8.7),
    ("smile", 9.0, 11.6),
    ("speech", 9.6, 11.0),
]
camera = si.Frame(height=170, width=150, eye_distance=44, eye_row=68)
clip = si.datasets.simulate_clips(
    1, 1, frame=camera, seed=14, duration=12, frame_rate=10, script=script
).isel(sample=0)

# A folder of numbered pictures serves as a video.
scratch = tempfile.TemporaryDirectory()
video = Path(scratch.name)
for number, picture in enumerate(clip.frames.values):
    Image.fromarray(np.uint8(255 * picture)).save(video / f"{number}.bmp")
curve = si.smile_curve(video, eyes=clip.eyes[0], frame_rate=10)
episodes = si.find_episodes(video, eyes=clip.eyes[0], frame_rate=10)


def show_moment(time):
    now = curve.sel(time=time, method="nearest")
    pupils = [[now.left_eye_x, now.left_eye_y], [now.right_eye_x, now.right_eye_y]]
    doing = " and ".join(action for action, start, end in script if start < time < end)
    return [
        plots.picture(
            clip.frames[int(now.frame)], f"Script: {doing or 'rest'}", size=200
        ).points(np.array(pupils), size=4),
        plots.episode_curve(curve, episodes, time=time),
    ]


plots.explore(
    show_moment,
    time=plots.slider(np.arange(1, 60) / 5 - 0.1, "Time (s)", start=4.1),
    caption="Simulated video, measured curve. Yellow dots are the tracked pupils. Each shaded "
    "band is an episode that was found, with its neutral and apex frames.",
    alt="A frame of a video beside a curve that is flat except for two humps, one at each "
    "smile.",
)

# %% [markdown]
# Scrub through the video. The face is hardly ever still, yet the curve rises only twice.
# [Zafeiriou and Pantic (2011)](../book/bibliography.md#zafeiriou2011) took their smiles from annotated recordings and
# marked the eyes by hand. This chapter does the same job automatically, in three steps: put the face in a standard
# place, hold the head still, and find the smiles.
#
# ## Two pupils fix the frame
#
# We will compare faces pixel by pixel, so a pixel must mean the same place on every face. An *aligned face* is 128×128
# pixels with level pupils 48 px apart on row 36. Write positions as complex numbers, $p = x + jy$. If the pupils lie at
# $e_L$ and $e_R$ in the photo and belong at $a_L$ and $a_R$, the aligned pixel $p$ is read from the photo at
#
# $$
# T(p) = e_L + \frac{e_R - e_L}{a_R - a_L}\,(p - a_L). \tag{1}
# $$
#
# The fraction is one complex number. Its length scales the face and its angle turns it.

# %%
photo, eyes = clip.frames[0], clip.eyes[0].values
face = si.align(photo, eyes)
dict(face.sizes)

# %% [markdown]
# Two points leave no room for error. Misplace one pupil and watch the mouth, which is where we want to measure.


# %% tags=["hide-input"]
mouth = 63.5 + 89j  # in the aligned face


def show_alignment(across, down):
    marked = eyes + [[0, 0], [across, down]]
    true, wrong, home = (points @ [1, 1j] for points in (eyes, marked, si.Frame().eyes))
    in_photo = true[0] + np.diff(true) / np.diff(home) * (mouth - home[0])
    lands = (home[0] + np.diff(home) / np.diff(wrong) * (in_photo - wrong[0]))[0]
    aligned = si.align(photo, marked)
    return [
        plots.picture(photo, "Photo and marked pupils", size=200).points(marked, size=4),
        plots.picture(aligned, "Aligned", size=226).points(si.Frame().eyes, size=4),
        plots.scalar_map(abs(aligned - face), "Change", limits=(0, 0.3), size=226),
        f"The mouth lands {abs(lands - mouth):.1f} px from its place.",
    ]


plots.explore(
    show_alignment,
    across=plots.slider(range(-4, 5, 2), "Error across (px)", start=0),
    down=plots.slider(range(-4, 5, 2), "Error down (px)", start=2),
    caption="Simulated. An error in one pupil turns and scales the whole face about the other.",
    alt="A photo with two dots on the eyes, the aligned face, and a map of how it has changed.",
)

# %% [markdown]
# ## Holding the head still
#
# Between the neutral frame $I_0$ and the apex $I_1$ the head moves too. We could find the eyes again in $I_1$, but as
# you just saw, any error there reaches the mouth enlarged, where it passes for part of the smile. It is better to
# *register* the two frames: find the shift, turn and scale $T$ under which they agree on a region $\Omega$ that smiles
# leave alone, a band across the eyes:
#
# $$
# \hat{T} = \arg\min_T \sum_{\mathbf{p} \in \Omega} \rho\big(I_1(T(\mathbf{p})) - I_0(\mathbf{p})\big). \tag{2}
# $$
#
# Hundreds of pixels now vote in place of two points. Contrast is evened out first, and the penalty $\rho$ grows slowly,
# so that a narrowing eyelid has little say.

# %%
smiles = si.datasets.simulate_smiles(n_people=12, n_episodes=12, seed=100)
steadied = si.remove_head_motion(smiles.neutral, smiles.apex)

# %% [markdown]
# To see what that buys, measure the motion of the skin with `si.ffd`, which
# [a later chapter](free_form_deformation.py) explains, and compare it with the simulator's truth. Step through the
# three ways of treating the head.

# %% tags=["hide-input"]
still = si.datasets.simulate_smiles(
    12, 12, variation=si.datasets.Variation(head_motion=0), seed=100
)
slips = np.random.default_rng(0).normal(0, 0.5, (12, 2, 2))
apexes = {
    "Nothing": smiles.apex,
    "Eyes again": si.align(still.apex, si.Frame().eyes + slips),
    "Register": steadied,
}
fields = {name: si.ffd(smiles.neutral, apex) for name, apex in apexes.items()}
x, y = si.Frame().face_coordinates()
skin = (abs(x) < 0.85) & (y > -0.25) & (y < 1.6)


def error(field):
    """The mean distance from the true smile over the face, in pixels, for each person."""
    return si.magnitude(field - smiles.field).values[:, skin].mean(axis=1)


def show_head(method, person):
    at, look = person - 1, {"limit": 7, "over": smiles.neutral[person - 1]}
    return [
        plots.picture(apexes[method][at], "Apex"),
        plots.colour_field(fields[method][at], "Measured", **look),
        plots.colour_field(smiles.field[at], "True smile", **look),
        f"Mean error: {error(fields[method])[at]:.1f} px here, "
        f"{error(fields[method]).mean():.1f} px over all twelve people.",
    ]


plots.explore(
    show_head,
    method=plots.slider(list(apexes), "Against head motion"),
    person=plots.slider(range(1, 7), "Person", start=3),
    caption="Simulated. Hue gives the direction of motion. “Eyes again” aligns the apex by "
    "pupils with a random error of 0.5 px in each coordinate.",
    alt="A smiling face, its measured motion and its true motion. The two maps agree only "
    "once head motion is removed.",
)

# %% [markdown]
# Left in, head motion colours the whole face, forehead included. That is worse than noise: if someone tends to tilt
# their head as they smile, a method will learn the tilt and we will credit the smile. `si.align_pair` does both steps
# for two photos. It undoes motion in the plane of the picture only, so a head that turns aside leaves a trace.
#
# ## Finding the smiles
#
# Repeating Eq. 2 from frame to frame follows the head through a video, and gives a small aligned face for each frame.
# From the surrounding minute we pick a *resting face*, the look that is held longest without being a smile.
# [Optical flow](optical_flow.py) from it to each frame then gives three readings, in eye distances: how far the corners
# of the mouth have moved out ($a$), the cheeks out ($b$), and the corners up ($c$). No single one marks a smile.


# %% tags=["hide-input"]
readings = {
    "Corners out, a": curve.corners_out,
    "Cheeks out, b": curve.cheeks_out,
    "Corners up, c": curve.corners_up,
}


def show_readings(action):
    _, start, end = action
    lines = {name: (curve.time, values) for name, values in readings.items()}
    chart = plots.curves(lines, "Time (s)", "Eye distances", y_range=(-0.1, 0.18))
    middle = clip.frames.sel(time=(start + end) / 2, method="nearest")
    return [
        plots.picture(middle, size=200),
        chart.add_vrect(start, end, fillcolor="grey", opacity=0.2, line_width=0),
    ]


names = ["Blink", "Speech", "Smile", "Pursed lips", "Turn", "Talking smile"]
plots.explore(
    show_readings,
    action=plots.slider(
        dict(zip(names, script, strict=False)), "Action", start="Pursed lips"
    ),
    caption="Simulated video, measured readings. Speech makes them flicker and pursed lips "
    "turn them negative. Only a smile holds all three above zero.",
    alt="A frame of the chosen action beside three curves, with the action's time shaded.",
)

# %% [markdown]
# A harmonic mean is small unless all of its terms are large, which is the "and" that we need:
#
# $$
# S = \underset{0.4\,\mathrm{s}}{\operatorname{med}} \left[\frac{3}{1/a + 1/b + 1/c}\right] - \kappa. \tag{3}
# $$
#
# The bracket counts as zero if a reading is negative or $a$ dwarfs the others, as when pursed lips relax, and $c$ is
# first corrected for the opening of the jaw. The running median removes whatever is as brief as a syllable. The last
# term is twice the recent flicker of $a$, so a talking face must smile more clearly than a silent one.
#
# An *episode* runs from rest to rest around a peak of $S$ that passes a threshold. As in the smile paper, its *neutral
# frame* is the least expressive one and its *apex* the one of greatest change. We measure both from the resting face,
# and pass over blinks, nods and turns, which all show as change about the eyes.

# %%
episodes = si.find_episodes(video, eyes=clip.eyes[0], frame_rate=10)
episodes[["start", "end", "neutral_frame", "apex_frame", "strength"]].round(3)

# %% tags=["hide-input"]
plots.figure(
    [
        plots.picture(clip.frames[row[f"{role}_frame"]], f"Smile {at + 1}, {role}")
        for at, row in episodes.iterrows()
        for role in ("neutral", "apex")
    ],
    caption="Simulated. The frames that were chosen.",
    alt="A neutral and a smiling frame for each episode.",
)

# %% [markdown]
# Add a `person` column and this table is a *manifest*, the list of episodes from which a study of
# [your own recordings](own_recordings.py) starts. If you know when a
# smile happens, pass `start` and `end`, and only the two frames are chosen. There a flat smile counts too, which widens
# the face but lifts nothing.
#
# The method sees change, so it misses a person who smiles from the first frame to the last. It also misses very faint
# smiles and some with the head thrown back, and it can take a grimace or a hand at the mouth for a smile.
# [Results and benchmarks](../book/results.md) counts these errors. Look at the chosen frames before you trust them.

# %% [markdown] tags=["needs-london", "needs-dlib"]
# ## Finding the eyes
#
# So far we supplied the pupils of the first frame. Leave `eyes` out and dlib
# ([King, 2009](../book/bibliography.md#king2009)) finds the face and the corners of its eyes, from which the pupils
# follow. In a video it places those corners in every frame, and searches for the face only when the registration loses
# its hold. The London set
# ([DeBruine and Jones, 2017](../book/bibliography.md#debruine2017)) comes with its makers' own landmarks, so we can
# check.

# %%
from smileid.datasets.location import locate
from smileid.datasets.london import read_landmarks

paths = sorted(locate("london", None, "Run `make data`.").glob("neutral_front/*.jpg"))[-4:]
photos = [si.read_image(path) for path in paths]
found = [si.find_eyes(photo).values for photo in photos]

# %% tags=["hide-input"]
panels = []
for path, portrait, pupils in zip(paths, photos, found, strict=True):
    marked = read_landmarks(path.with_suffix(".tem"))[:2]
    miss = np.linalg.norm(pupils - marked, axis=1).mean() / np.linalg.norm(
        marked[1] - marked[0]
    )
    aligned = plots.picture(si.align(portrait, pupils), f"Off by {48 * miss:.1f} px")
    panels.append(aligned.points(si.Frame().eyes, size=4))
plots.figure(
    panels,
    caption="Real faces from the London set (DeBruine and Jones, CC BY 4.0), aligned by the "
    "pupils that dlib found. Errors are against the set's landmarks, in aligned pixels.",
    alt="Four aligned portraits with a dot on each pupil.",
)

# %% [markdown]
# ## What we learned
#
# - Two pupils fix an aligned face, and an error in either reaches the mouth enlarged.
# - Head motion is removed by registering the upper face, not by finding the eyes twice.
# - A smile is several motions at once, held for longer than a syllable and measured from the person's own resting face.
#
# ## Exercises
#
# **Exercise 1.** The mouth lies about 1.1 eye distances below the midpoint of the pupils. By Eq. 1, how far does it
# move if one pupil is off by 1 px? Does the direction of the error matter?

# %% tags=["solution"] jupyter={"source_hidden": true}
lever = abs(0.5 + 1.1j)  # from the other pupil to the mouth, in eye distances
plots.say(
    f"T is linear in each pupil, so the error is multiplied by {lever:.2f} and turned, "
    "whatever its direction."
)

# %% [markdown]
# **Exercise 2.** The threshold of `find_episodes` is in eye distances. Raise it step by step. Which smile is lost
# first, and why?

# %% tags=["solution"] jupyter={"source_hidden": true}
rows = {}
for threshold in (0.015, episodes.strength.mean(), 0.2):
    kept = si.find_episodes(video, eyes=clip.eyes[0], frame_rate=10, threshold=threshold)
    rows[f"{threshold:.3f}"] = ", ".join(f"{start:.1f}" for start in kept.start) or "none"
pd.Series(rows, name="Episodes start at (s)").rename_axis("Threshold").to_frame()

# %% [markdown] tags=["solution"]
# The simulator drew the same smile twice, but the second is spoken through. Speech adds to $\kappa$ in Eq. 3, so that
# smile measures a little less and goes first.
#
# **Exercise 3.** Delete the first four seconds, so that the video opens in the middle of a smile. Where can the neutral
# frame of that smile be?

# %% tags=["solution"] jupyter={"source_hidden": true}
with tempfile.TemporaryDirectory() as folder:
    for number in range(40, 120):
        Path(folder, f"{number}.bmp").write_bytes((video / f"{number}.bmp").read_bytes())
    first = si.find_episodes(folder, eyes=clip.eyes[40], frame_rate=10).iloc[0]
plots.say(
    f"The apex is frame {first.apex_frame} and the neutral one frame {first.neutral_frame}, "
    "after the smile has faded. The definition never asked for it to come first."
)
