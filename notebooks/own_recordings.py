# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own recordings
#
# You have a folder of photos or videos of people smiling. How do you get from those files to an error rate, and how do
# you know that nothing went wrong on the way?

# %% tags=["hide-input"]
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from IPython.display import display
from PIL import Image

import smileid as si
from smileid import plots

# A simulated study, written out as a camera and a spreadsheet would leave it.
scratch = tempfile.TemporaryDirectory()
study = Path(scratch.name)
camera = si.Frame(height=200, width=180, eye_distance=48, eye_row=80)
cohort = si.datasets.simulate_smiles(n_people=8, n_episodes=64, frame=camera, seed=100)
pupils = ["left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"]
sheet = pd.DataFrame({"person": cohort.person, "session": cohort.session})
for role in ("neutral", "apex"):
    sheet[role] = [f"{person}/{row}_{role}.jpg" for row, person in sheet.person.items()]
    for name, photo in zip(sheet[role], cohort[role].values, strict=True):
        (study / name).parent.mkdir(exist_ok=True)
        Image.fromarray(np.uint8(255 * photo)).save(study / name, quality=95)
sheet[pupils] = camera.eyes.ravel()

# Two mishaps: a copy that broke off, and a pair whose second photo shows no smile.
(study / sheet.apex[5]).write_bytes((study / sheet.apex[5]).read_bytes()[:3000])
sheet.loc[20, "apex"] = sheet.neutral[21]
sheet.to_csv(study / "study.csv", index=False)
warnings.filterwarnings("ignore", "1 of 64 episodes")  # we look at it below


def measure_with(eyes):
    neutral, apex = si.align_pair(cohort.neutral[0], cohort.apex[0], eyes)
    return neutral, si.ffd(neutral, apex)


_, proper = measure_with(camera.eyes)


def show_misplaced(across, down):
    eyes = camera.eyes + [[0, 0], [across, down]]
    neutral, field = measure_with(eyes)
    change = float(si.magnitude(field - proper).mean())
    return [
        plots.picture(cohort.neutral[0], "Photo, with its pupils", size=225).points(eyes),
        plots.picture(neutral, "Aligned face"),
        plots.colour_field(field, "Field", limit=7),
        f"The field is off by {change:.1f} px on average; the smile itself moves the skin "
        f"by {float(si.magnitude(proper).mean()):.1f} px.",
    ]


plots.explore(
    show_misplaced,
    across=plots.slider(range(-8, 9, 4), "Pupil to the right (px)", start=0),
    down=plots.slider(range(-8, 9, 4), "Pupil down (px)", start=4),
    caption="Simulated. Move one pupil off its place. The face turns and changes size, and the "
    "field with it, yet the result still looks like a perfectly good smile.",
    alt="A photo with two dots on the eyes, the face aligned by those dots, and its field.",
)

# %% [markdown]
# Mistakes of this kind raise no error, so this chapter does two things: it runs a whole study, and it looks at what was
# measured. The example is simulated, but it goes through real JPEG files. To use your own straight away, skip to
# "Your turn".
#
# ## Say what you have
#
# The least work is a folder for each person, with their clips inside. A folder between the two names the session.
#
# ```text
# study/
#   p01/monday/first.mp4
#   p01/friday/second.mov
#   p02/monday/1_neutral.heic
#   p02/monday/1_smile.heic
# ```
#
# `si.read_manifest("study")` lists these, and the eyes and the smiles are then found as in
# [Faces, alignment and episodes](faces.py). To say more, write a *manifest*: a CSV or Excel table with a row for each
# episode. Whatever it gives is used, and whatever it leaves out is found. Ours gives the pupils, so it runs even
# without dlib. [Data and file formats](../book/formats.md) lists every column.

# %% tags=["hide-input"]
plots.figure(
    sheet.head(3),
    caption="The first rows of the simulated study's manifest. Paths start at its own folder.",
    alt="A table of person, session, two file names and four eye coordinates.",
)

# %% [markdown]
# ## From files to a verifier
#
# This is the whole study, on the simulated people, whose folder `study` is a temporary one. For your own, copy these
# lines into a new notebook and name your folder there; leave out `progress=False` to watch it run.

# %% tags=["rough"]
episodes = si.read_manifest(study / "study.csv")  # or just `study`, for folders by person
fields = si.smile_fields(episodes, results=study / "results", progress=False)
si.save_fields(fields, study / "fields.nc")

claims = si.verification_scores(fields)
print(si.error_rates(claims))

verifier = si.Verifier(false_accept_rate=0.05).enrol(fields)
verifier.save(study / "verifier.nc")

# %% [markdown]
# The intervals resample people, and with so few of them they are wide. More people narrow them faster than more smiles
# of the same people do. [The verification protocol](verification.py) explains the claims behind these rates.
# A low rate may come from people's faces and not from their smiles, so run the controls of
# [Is it really motion?](really_motion.py) too.
#
# The work is shared among all cores. Each finished row is kept in `results`, so if the run is interrupted, or you add
# recordings next week, the same line computes only what is new or has changed.
#
# ## What could not be measured
#
# One bad file does not stop the run, and it does not vanish either. You get a warning, and a list.

# %%
for failure in si.failures(fields).itertuples():
    print(f"Row {failure.row}:", failure.cause.replace(str(study), "study"))

# %% [markdown]
# Such a *failure to acquire* turns a person away as surely as a low score does. If a share $\mathrm{FTA}$ of the
# recordings fail, the share of honest attempts that are refused is
#
# $$
# \mathrm{FRR}_\text{all} = \mathrm{FTA} + (1 - \mathrm{FTA})\,\mathrm{FRR}. \tag{1}
# $$
#
# The last line of the rates above is Eq. 1. Report it: a system can lower its FRR by declining its hard cases.
#
# ## Look at every episode
#
# A readable file can still hold the wrong thing. The contact sheet shows each episode's two faces, its field, and the
# *residual*, the difference that the field leaves unexplained, in units of the neutral face's contrast $\sigma$:
#
# $$
# r(\mathbf{p}) = \big\lvert I_1\big(\mathbf{p} + \mathbf{d}(\mathbf{p})\big) - I_0(\mathbf{p}) \big\rvert
# \,/\, \sigma. \tag{2}
# $$
#
# Check that the eyes are level, that the first face is at rest and that the second one smiles. Teeth and creases
# always leave a residual; a face that glows all over is a warning. We slipped in one pair without a smile.
# Change the order to find it.

# %%
faces = si.smile_faces(episodes, results=study / "results", progress=False)
plots.contact_sheet(
    faces,
    caption="Simulated. Every episode of the study, as listed or with the suspects first.",
)

# %% [markdown]
# To mend an episode, correct its files, eyes or frames in the manifest and run again. Decide what counts as a faulty
# recording *before* you look at any score, or the cleaning itself will lower the error rate.
#
# ## Use the verifier
#
# The saved verifier holds no photo, and `si.Verifier.load` opens it again. To try one on simulated smiles that it has
# not seen, we enrol everyone but one person and leave out the last session. That gives us later smiles of known
# people, and a stranger who claims to be each of them.

# %%
stranger, later = fields.person == "p08", fields.session == "s4"
door = si.Verifier(false_accept_rate=0.05).enrol(fields[~stranger & ~later])

known = [door.verify(smile, smile.person).accepted for smile in fields[later & ~stranger]]
unknown = [door.verify(s, name).accepted for s in fields[stranger] for name in door.people]
print(f"Enrolled people: {sum(known)} of {len(known)} claims accepted")
print(f"The stranger: {sum(unknown)} of {len(unknown)} claims accepted")

# %% [markdown]
# The threshold is set to keep strangers out, and with so few smiles to learn from, the enrolled pay for it.
# `door.identify(smile)` answers without a claim, and may say that nobody is known. `door.remove("p03")` forgets a
# person. This is a research tool and not a lock: a replayed video passes it. See
# [Ethics and limits](../book/ethics.md).
#
# ## Your turn
#
# In JupyterLab, the cell below takes two photos (choose both at once) or one clip, or the path of a folder or manifest.
# Keep the camera still, face it in even light, rest for a second, smile, and relax again. If the dots miss the pupils
# or the frames are badly chosen, move the sliders.

# %% tags=["lab-only"]
desk = plots.RecordingDesk()
desk

# %% [markdown]
# `desk.episodes` is the table with your corrections. Run the next cell to measure all of it. An error rate needs
# several people with several smiles each, best recorded on different days.

# %% tags=["lab-only"]
if len(desk.episodes):
    mine = si.smile_faces(desk.episodes)
    display(plots.contact_sheet(mine))

# %% [markdown]
# Your recordings stay on the machine that runs the notebook; on Binder or another hosted service, that machine is
# someone else's. Uploads go to a private temporary folder. The site is built without running these two cells, and the
# chapter file stores no output, so nothing that you load into the desk enters the book. The other cells *are* run for
# the site, so keep your own paths out of them. A `results` folder holds aligned faces: guard it as you do the
# recordings.
#
# ## What we learned
#
# - A folder or a manifest leads to fields, an error rate with its interval, and a verifier in a few lines.
# - A recording that cannot be measured is listed with its cause, and counts against the system.
# - Wrong eyes and wrong frames give plausible fields. Only looking finds them.
#
# ## Exercises
#
# **Exercise 1.** Give row 20 its proper smiling photo, and run again with the same results folder. How many rows are
# measured anew?

# %% tags=["solution"] jupyter={"source_hidden": true}
before = {path: path.stat().st_mtime_ns for path in (study / "results").iterdir()}
mended = episodes.copy()
mended.loc[20, "apex"] = mended.neutral[20].replace("_neutral.jpg", "_apex.jpg")
si.smile_fields(mended, results=study / "results", progress=False)
fresh = [p for p in (study / "results").iterdir() if p.stat().st_mtime_ns != before.get(p)]
plots.say(f"Of {len(mended)} rows, {len(fresh)} had to be measured anew.")

# %% [markdown]
# **Exercise 2.** Suppose that the pupils had been clicked in haste. Add errors with a standard deviation of 3 px to
# every coordinate. What happens to the EER?

# %% tags=["rough", "solution"] jupyter={"source_hidden": true}
hasty = episodes.copy()
hasty[pupils] += np.random.default_rng(0).normal(0, 3, (len(hasty), 4))
hasty_claims = si.verification_scores(si.smile_fields(hasty, progress=False))
rates = {
    "Exact pupils": si.error_rates(claims),
    "Hasty pupils": si.error_rates(hasty_claims),
}
pd.DataFrame(
    [[r.eer, *r.eer_interval] for r in rates.values()],
    list(rates),
    ["EER (%)", "from", "to"],
).mul(100).round().astype(int)

# %% [markdown] tags=["solution"]
# These are simulated people, and few, so read the intervals. An error in the eyes moves the whole field, and it differs
# from one smile to the next, so it adds to the variation within each person.
