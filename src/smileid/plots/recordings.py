"""Checking what was measured in a study. The chapter "Your own recordings" shows how."""

from pathlib import Path

import numpy as np
import xarray as xr

from ..capture.smiles import failures
from ..fields import Array, warp
from ..frames import Frame
from .controls import Figure, explore, slider
from .panels import Panel
from .pictures import colour_field, picture, scalar_map

PARTS = ["neutral", "apex", "field"]


def episode_panels(episode: xr.Dataset, labelled: bool = True) -> list[Panel]:
    """One episode's neutral and apex face, its field, and what the field leaves unexplained."""
    neutral, apex, field = (episode[name] for name in PARTS)
    titles = ["Neutral", "Apex", "Field", "Residual"] if labelled else 4 * [""]
    limit = Frame.of(neutral).eye_distance / 6
    return [
        picture(neutral, titles[0], size=150),
        picture(apex, titles[1], size=150),
        colour_field(field, titles[2], limit=limit, wheel=labelled, size=150),
        scalar_map(
            _residual(neutral, apex, field), titles[3], limits=(0, 1), unit="σ", bar=labelled, size=150
        ),
    ]


def contact_sheet(faces: xr.Dataset, per_page: int = 4, *, caption: str = "", alt: str = "") -> Figure:
    """Page through the episodes of `smile_faces`: neutral, apex, field and residual.

    The episodes come as listed, or with the suspects first: a large residual suggests a turned head or a
    mismatched pair, and little motion a missed smile. The residual is in standard deviations of the neutral
    face, and the motion is the 95th percentile over the face. See the chapter "Your own recordings".

    Examples
    --------
    >>> sheet = si.plots.contact_sheet(si.datasets.simulate_smiles(n_people=2, n_episodes=6))
    >>> sheet.sliders["page"].names
    ['1–4', '5–6']
    """
    if not isinstance(faces, xr.Dataset) or not set(PARTS) <= set(faces):
        raise ValueError("A contact sheet needs the faces beside the fields. Pass what smile_faces returns.")
    count, (x, y) = faces.sizes["sample"], Frame.of(faces["neutral"]).face_coordinates()
    inside = (abs(x) < 0.9) & (y > -0.3) & (y < 1.6)  # hair and background would swamp both numbers
    episodes = list(zip(*(faces[name].transpose("sample", ...).values for name in PARTS), strict=True))
    residuals = np.array([_residual(*episode)[inside].mean() for episode in episodes])
    motions = np.array([np.percentile(np.hypot(*field)[inside], 95) for *_, field in episodes])
    orders = {
        "As listed": np.arange(count),
        "Most residual": (-residuals).argsort(),
        "Least motion": motions.argsort(),
    }
    pages = {f"{at + 1}–{min(at + per_page, count)}": at for at in range(0, count, per_page)}

    def show(page: int, order: np.ndarray) -> list[Panel | list[Panel]]:
        rows: list[Panel | list[Panel]] = []
        for at in (listed := order[page : page + per_page]):
            episode = faces.isel(sample=at)
            numbers = f"motion {motions[at]:.1f} px · residual {residuals[at]:.2f} σ"
            rows += [f"{_title(episode)} · {numbers}", episode_panels(episode, at == listed[-1])]
        return [*rows, f"{count:,} episodes were measured, and {len(failures(faces)):,} could not be."]

    return explore(
        show,
        page=slider(pages, "Episodes"),
        order=slider(orders, "Order"),
        caption=caption or f"Source: {faces['neutral'].attrs.get('source', 'not recorded')}.",
        alt=alt
        or "Rows of four pictures: a neutral face, its smile, the field between them and the residual.",
    )


def _residual(neutral: Array, apex: Array, field: Array) -> np.ndarray:
    return abs(warp(apex, field).values - np.asarray(neutral)) / (np.asarray(neutral).std() or 1)


def _title(episode: xr.Dataset) -> str:
    labels = {name: episode[name].item() for name in episode.coords if episode[name].ndim == 0}
    parts = [f"{name} {labels[name]}" for name in ("row", "person", "session") if labels.get(name, "") != ""]
    if "source" in labels:
        parts.append(Path(labels["source"]).name)
    if np.isfinite(labels.get("apex_frame", np.nan)):
        parts.append(f"frames {labels['neutral_frame']:.0f} and {labels['apex_frame']:.0f}")
    return " · ".join(parts)
