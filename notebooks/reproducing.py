# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Reproducing the papers
#
# Do the papers' numbers hold? We cannot say. Their owners hand out the MAHNOB Laughter and AR databases under their own
# terms, and we have neither. If you hold one, this chapter runs that paper's whole experiment from one path.
#
# **This code has never met the real files.** Below it runs on small simulated stand-ins, written to disk in the layouts
# that we expect. That shows that the path from files to a table works, and nothing about the papers.

# %% tags=["hide-input"]
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import smileid as si
from smileid import plots

scratch = tempfile.TemporaryDirectory()
stand_ins = Path(scratch.name)


def save(picture, name):
    (stand_ins / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.uint8(255 * picture)).save(stand_ins / name)


# Like AR: a flat folder of M-001-01.bmp, with shots 1–4 on the first day and 14–17 on the second.
faces = si.datasets.simulate_expressions(n_people=8, seed=100).image
for at, face in enumerate(faces.values):
    save(face, f"ar/M-{at // 8 + 1:03}-{[1, 2, 3, 4, 14, 15, 16, 17][at % 8]:02}.bmp")

# Like MAHNOB Laughter: a long recording for each person, and a table of when each episode starts and ends.
camera = si.Frame(height=176, width=160, eye_distance=48, eye_row=64)
clips = si.datasets.simulate_clips(5, 30, frame=camera, duration=2, frame_rate=6, seed=100)
rows = []
for person, own in clips.groupby("person"):
    video, length = f"S0{person[1:]}-001", clips.sizes["time"]
    for at, frame in enumerate(own.frames.values.reshape(-1, *camera.shape)):
        save(frame, f"mahnob/{video}/{at}.bmp")
    for at, eyes in enumerate(own.eyes.values[:, 0]):
        rows.append(
            [
                person,
                video,
                at * length / 6,
                (at * length + length - 1) / 6,
                *eyes.ravel(),
            ]
        )
pupils = ["left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"]
episodes = pd.DataFrame(rows, columns=["person", "video", "start", "end", *pupils])
episodes.assign(frame_rate=6).to_csv(stand_ins / "mahnob/episodes.csv", index=False)

plots.explore(
    lambda person, day: [
        plots.picture(face, f"{face.expression.item().capitalize()}", size=170)
        for face in faces[(faces.person == person) & (faces.session == day)]
    ],
    person=plots.slider(np.unique(faces.person)[:6], "Person"),
    day=plots.slider(np.unique(faces.session), "Session"),
    caption="Simulated. The stand-in for AR has that database's design, four expressions on "
    "each of two days, and none of its pictures.",
    alt="One drawn face with a neutral look, a smile, anger and a scream.",
)

# %% [markdown]
# ## The smile paper
#
# [Zafeiriou and Pantic](../book/bibliography.md#zafeiriou2011) used 563 spontaneous smiles and laughs of 22 people,
# from what became [MAHNOB Laughter](../book/bibliography.md#petridis2013). We could not confirm that database's column
# headers or video names, so there is no loader to guess them. Copy its episodes into a [manifest](../book/formats.md)
# with four columns: `person`, `video`, and `start` and `end` in seconds. A recording called `S001-001` belongs to
# person `S001`. Keep only the spontaneous episodes, and add a `session` column if you also want folds by day.
#
# The function measures each episode twice: with the published cost, and with ours. The frames and the eyes are found
# automatically, where the authors marked the eyes by hand; to use your own, add their columns to the
# manifest.


# %%
def smile_paper(manifest, results=None):
    episodes = si.read_manifest(manifest)
    faces = si.smile_faces(episodes, results=results, progress=False)
    plain = si.ffd(faces.neutral, faces.apex, cost="published")
    runs = {
        "PCA": (6.3, plain, si.PCA(), "quantile"),
        "LDA": (2.5, plain, si.LDA(shrinkage=0), "quantile"),
        "Ours": (None, faces.field, si.Signature(), "score"),
    }
    for method, (published, fields, model, thresholds) in runs.items():
        rates = si.error_rates(si.verification_scores(fields, model), by=thresholds)
        eer, low, high = np.round(100 * np.array([rates.eer, *rates.eer_interval]))
        yield {
            "method": method,
            "published EER (%)": published or "",
            "these files (%)": f"{eer:g} ({low:g} to {high:g})",
            "episodes": rates.episodes,
            "failed": len(si.failures(faces.field)),
        }


# %% tags=["hide-input"]
plots.figure(
    pd.DataFrame(smile_paper(stand_ins / "mahnob/episodes.csv")).rename(
        columns={"these files (%)": "simulated stand-in (%)"}
    ),
    caption="The published rates are on real recordings, and the others on a simulated "
    "stand-in of five people. The two columns cannot be compared.",
    alt="A table of equal error rates for PCA, LDA and our method.",
)

# %% [markdown]
# With the real recordings, name your manifest here. Finished episodes are kept beside it, so an interrupted run
# resumes.

# %% tags=["lab-only"]
manifest = ""  # for example "/data/mahnob/episodes.csv"
if manifest:
    print(
        pd.DataFrame(smile_paper(manifest, Path(manifest).parent / "results")).to_string()
    )

# %% [markdown]
# What would count as agreement? The paper gives no interval. Even if its $n = 563$ episodes were independent, a rate
# $e$ would have the standard error
#
# $$
# \sigma = \sqrt{e(1 - e)/n}, \tag{1}
# $$
#
# and they are not independent, so this is the least uncertainty that there can be.


# %% tags=["hide-input"]
def show_uncertainty(n):
    table = pd.DataFrame({"method": ["PCA", "LDA"], "EER (%)": [6.3, 2.5]})
    reach = 1.96 * np.sqrt(table["EER (%)"] * (100 - table["EER (%)"]) / n)
    table = table.assign(
        low=(table["EER (%)"] - reach).clip(0), high=table["EER (%)"] + reach
    )
    return [
        plots.bars(table, "method", "EER (%)", interval=("low", "high"), x_range=(0, 18)),
        f"LDA's 2.5% could be anything from {table.low[1]:.1f}% to {table.high[1]:.1f}%.",
    ]


plots.explore(
    show_uncertainty,
    n=plots.slider([22, 50, 100, 200, 563], "Independent trials", start=563),
    caption="The smile paper's published rates, with 1.96 σ on either side. The true number of "
    "independent trials lies between the 22 people and the 563 episodes.",
    alt="Two bars whose whiskers come to overlap as the number of trials falls.",
)

# %% [markdown]
# ## The weighting paper
#
# [Zhang and Martínez](../book/bibliography.md#zhang2004) used 100 people of the
# [AR database](../book/bibliography.md#martinez1998). The loader expects its cropped version, a folder of files such as
# `M-001-01.bmp`. The paper shows most of its results only as bars. Its text gives two numbers, both for screams: about
# 84% for weighted LDA, and at most 70% for every other method. It does not say which of the two experiments they belong
# to, so the table prints them beside both.


# %%
def weighting_paper(folder, progress=True):
    models = [si.PCA(), si.ICA(), si.LDA(shrinkage=0)]
    ranks = si.leave_one_expression_out(
        si.datasets.load_ar(folder), models, progress=progress
    )
    table = si.accuracy(ranks)
    rates = ["accuracy", "low", "high", "std", "scream"]
    table[rates] = (100 * table[rates]).round().astype(int)
    table["published scream"] = np.select(
        [table.method == "LDA published", table.method.str.contains("pixel|local")],
        ["about 84", ""],
        "at most 70",
    )
    return table[["design", "method", "errors", "probes", *rates, "published scream"]]


# %% tags=["rough", "hide-input"]
stand_in = weighting_paper(stand_ins / "ar", progress=False)
plots.explore(
    lambda design: stand_in[stand_in.design == design].drop(columns="design"),
    design=plots.slider(stand_in.design.unique(), "Design"),
    caption="Rates in percent. Only the last column is the paper's; all others come from a "
    "simulated stand-in of eight people, and cannot be compared with it.",
    alt="A table of identification rates for every subspace and weighting.",
)

# %% [markdown]
# With the real pictures, name their folder here. [Results and benchmarks](../book/results.md) gives the time that a set
# of this size takes.

# %% tags=["lab-only"]
ar_folder = ""  # for example "/data/ar"
if ar_folder:
    print(weighting_paper(ar_folder).to_string())

# %% [markdown]
# ## What we learned
#
# - Each paper's experiment runs from one path, but only simulated stand-ins have been through it.
# - Expect differences even on the right files. The papers leave settings open, such as the number of modes, and
#   [Where we depart from the papers](../book/departures.md) lists what we chose.
# - A published rate is an estimate too. Compare intervals, not digits.
#
# ## Exercises
#
# **Exercise 1.** How many genuine claims lie behind the smile paper's two rates, if each episode counts once?

# %% tags=["solution"] jupyter={"source_hidden": true}
plots.say(f"About {0.063 * 563:.0f} errors for PCA, and {0.025 * 563:.0f} for LDA.")

# %% [markdown]
# **Exercise 2.** The weighting paper's 84% and 70% each rest on 100 screams. By Eq. 1, could the gap be chance?

# %% tags=["solution"] jupyter={"source_hidden": true}
sigma = np.sqrt((0.84 * 0.16 + 0.70 * 0.30) / 100)
plots.say(
    f"The gap is {0.14 / sigma:.1f} standard errors, so chance alone is unlikely. A paired test "
    "such as compare_ranks would say more, but it needs each probe's outcome."
)
