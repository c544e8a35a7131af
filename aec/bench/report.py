"""A comparison as one HTML page that needs no other file, no script and no network."""

from base64 import b64encode
from html import escape
from importlib.resources import files

from aec.bench.chart import line_chart
from aec.bench.results import ClipResult, Comparison, Exhibit
from aec.bench.tables import TextTable, legend, summary_tables, text_table

COLOURS = 8  # as many as report.css defines
POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
CHARTS = (
    ("erle_curve", "Final ERLE on far-only stretches, dB", "seconds"),
    ("linear_erle_curve", "Linear ERLE on far-only stretches, dB", "seconds"),
    ("echo_path", "Echo path at the end of the clip, dB", "ms after the far end"),
)
TERMS = {
    "ERLE": "Microphone over output while the far end alone is active, on the same stretches for "
    "every canceller. Linear is before the suppressor.",
    "True": "Echo over residual for the whole clip, with the clean near end taken out of both.",
    "To 10 dB": "From the first echo until the linear stage removes 10 dB (the final output, for "
    "a canceller that shows no linear stage).",
    "Voice loss": "What is taken off the near-end voice: 0 is untouched, 60 is muted.",
    "MOS": "AECMOS, a model of listeners' ratings from 1 to 5.",
    "Lag, CPU": "By how much the output trails, and the share of one core, in 10 ms blocks.",
}


def html_report(comparison: Comparison) -> str:
    style = (files("aec.bench") / "report.css").read_text(encoding="utf-8")
    *scenarios, whole = summary_tables(comparison)
    body = [
        "<h1>Echo cancellers compared</h1>",
        f"<p>{escape(legend(comparison))}</p>",
        *(f"<h2>{escape(t.title)}</h2>{_table(t)}" for t in (whole, *scenarios)),
    ]
    if comparison.failures:
        items = "".join(f"<li>{escape(str(failure))}</li>" for failure in comparison.failures)
        body.append(f"<h2>Left out</h2><ul>{items}</ul>")
    body += [
        f"<p><b>{escape(clip.name)}: {escape(problem)}</b></p>"
        for clip in comparison.clips
        for problem in sorted(clip.problems)
    ]
    if len(comparison.clips) == 1:
        body.append(_illustrations(comparison.cancellers, comparison.clips[0]))
    else:
        body.append("<h2>Clips</h2>")
        first = next((clip for clip in comparison.clips if clip.outputs), None)
        body += [_clip(comparison.cancellers, clip, clip is first) for clip in comparison.clips]
    terms = "".join(f"<dt>{term}</dt><dd>{escape(text)}</dd>" for term, text in TERMS.items())
    body.append(f"<h2>What the columns mean</h2><dl>{terms}</dl>")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>aec compare</title><style>{style}</style></head>\n"
        f"<body>{''.join(body)}</body></html>\n"
    )


def _clip(cancellers: list[str], clip: ClipResult, is_open: bool) -> str:
    table = text_table(clip.name, cancellers, [clip])
    badge = " <small>with sound and pictures</small>" if clip.outputs else ""
    return (
        f"<details{' open' * is_open}><summary>{escape(table.title)}{badge}</summary>"
        f"{_table(table)}{_illustrations(cancellers, clip)}</details>\n"
    )


def _table(table: TextTable) -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in table.headings)
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in table.rows)
    return (
        f'<div class="wide"><table><tr>{head}</tr>{"".join(f"<tr>{row}</tr>" for row in rows)}'
        f"</table></div>{''.join(f'<p>{escape(note)}</p>' for note in table.notes)}"
    )


def _illustrations(cancellers: list[str], clip: ClipResult) -> str:
    outputs = [
        (i, name, clip.outputs[name]) for i, name in enumerate(cancellers) if name in clip.outputs
    ]
    if not outputs:
        return ""
    charts = ""
    for attribute, title, x_label in CHARTS:
        lines = [(i % COLOURS, getattr(exhibit, attribute)) for i, _, exhibit in outputs]
        charts += line_chart(title, x_label, [line for line in lines if line[1] is not None])
    key = "".join(f'<span class="colour{i % COLOURS}">{escape(n)}</span>' for i, n, _ in outputs)
    tracks = [*clip.inputs.items(), *((name, exhibit) for _, name, exhibit in outputs)]
    start_s, end_s = clip.excerpt_s
    return (
        (f'<p class="key">{key}</p><div class="charts">{charts}</div>' if charts else "")
        + f"<h3>Look and listen</h3><p>From {start_s:.1f} to {end_s:.1f} s, left to right, and "
        f"from 0 to {clip.rate / 2000:g} kHz upward. Colours span 80 dB, on the microphone's "
        f"scale for every output.</p>{''.join(_track(*track) for track in tracks)}"
    )


def _track(name: str, exhibit: Exhibit) -> str:
    name = escape(name)
    picture, sound = (b64encode(x).decode() for x in (exhibit.spectrogram_png, exhibit.mp3))
    return (
        f'<div class="track"><div><b>{name}</b><audio controls preload="metadata" '
        f'aria-label="{name}" src="data:audio/mpeg;base64,{sound}"></audio></div>'
        f'<img alt="Spectrogram: {name}" src="data:image/png;base64,{picture}"></div>\n'
    )
