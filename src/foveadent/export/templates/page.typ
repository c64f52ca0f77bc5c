// What the reports share. Every string in `data` is shown as text, never evaluated.

#import "fonts.typ": fonts

#let data = json("data.json")
#let ink = rgb("#1c2733")
#let muted = rgb("#5d6b7a")
#let accent = rgb("#14507d")
#let rule = 0.4pt + rgb("#c3ccd6")
#let tint = rgb("#eef3f8")
#let amber = rgb("#b56500")
#let red = rgb("#bd271e")

#let minus(figure) = figure.replace("-", "−")
#let quiet(body) = text(fill: muted, body)
#let caption(body) = text(size: 6.3pt, fill: muted, weight: 600, tracking: 0.3pt, upper(body))
#let footnote-mark(mark) = if mark != "" { super(typographic: false, size: 0.75em, mark) }

// A long file name or code may break anywhere, and a command's option nowhere.
#let breakable(words) = {
  show regex(" --[a-z-]+"): it => [ #box(it.text.trim())]
  show regex("[!-~]{24,}"): it => it.text.clusters().map(box).join()
  words
}

#let facts(pairs) = grid(
  columns: (auto, 1fr), column-gutter: 3mm, row-gutter: 2mm,
  ..pairs.map(((label, fact)) => (quiet(label), breakable(fact))).flatten(),
)

#let warnings(texts) = if texts.len() > 0 {
  block(width: 100%, inset: 2mm, fill: rgb("#fff5e5"), stroke: (left: 1.5pt + amber), {
    set text(size: 7pt)
    texts.map(it => [*Warning.* #breakable(it)]).join(parbreak())
  })
}

#let notes(marked) = for (mark, note) in marked [#footnote-mark(mark) #note ]

#let patient-heading(title, status) = {
  let name = if data.name == "" { quiet[No name on file] } else { breakable(data.name) }
  let is-right-to-left = data.name.match(regex("^[\p{Arabic}\p{Hebrew}]")) != none
  text(size: 8pt, weight: 700, fill: accent, tracking: 0.6pt, upper(title))
  if status != none [#h(3mm) #text(weight: 600, status)]
  v(2.6mm, weak: true)
  align(left, text(
    size: if data.name.clusters().len() > 55 { 10pt } else { 15pt },
    weight: 600, dir: if is-right-to-left { rtl } else { ltr }, name,
  ))
  v(2.6mm, weak: true)
  data.patient.map(((label, fact)) => box[#quiet(label) #breakable(fact)]).join(h(5mm))
}

// The clinic's first line is its name.
#let clinic-heading() = align(right, for (index, line) in data.clinic.enumerate() {
  if index == 0 { text(9.5pt, weight: 600, breakable(line)) } else { quiet(breakable(line)) }
  linebreak()
})

#let heading-for(title, status: none) = block(
  width: 100%, inset: (bottom: 2.5mm), stroke: (bottom: 1pt + accent),
  if data.clinic.len() == 0 { patient-heading(title, status) } else {
    grid(columns: (1fr, 58mm), column-gutter: 4mm, patient-heading(title, status), clinic-heading())
  },
)

#let report(title, body) = {
  set document(title: title)
  set text(font: fonts, size: 7.8pt, fill: ink, lang: "en")
  set par(leading: 0.5em, spacing: 0.8em)
  set block(spacing: 3mm)
  set page(paper: "a4", margin: (x: 14mm, top: 12mm, bottom: 14mm), footer-descent: 3mm, footer: {
    set text(size: 6.5pt, fill: muted)
    [*#data.notice* A clinician must check every point. #h(1fr) foveadent #data.version]
  })
  body
}

// A page may be filed alone, so each names the patient.
#let further-page(title, body) = {
  pagebreak()
  heading-for(title, status: data.at("status", default: none))
  body
}

// Positions are fractions of a square drawing's side.
#let spot(at, side) = (at.at(0) * side, at.at(1) * side)
#let polyline(it, side, colour, width) = place(curve(
  stroke: (
    paint: colour, thickness: it.weight * width, join: "round",
    dash: if it.dashed { (3 * width, 1.2 * width) },
  ),
  curve.move(spot(it.points.first(), side)),
  ..it.points.slice(1).map(((x, y)) => curve.line((x * side, y * side))),
))
#let disc(x, y, radius, ..style) = place(
  dx: x - radius, dy: y - radius, circle(radius: radius, ..style),
)

// A line of text that `labels.py` has found room for, centred on its place.
#let lettered(row, side, size, rim: none) = {
  let (x, y) = spot(row.at, side)
  let paint = if rim == none { (fill: rgb(row.colour)) } else { (stroke: rim) }
  place(dx: x - 50mm, dy: y - 0.36 * size, box(width: 100mm, align(center, text(
    size: size, weight: if row.bold { 600 } else { 400 }, ..paint, row.text,
  ))))
}
#let scale-bar(bar, side, colour, fill: none) = if bar != none {
  place(bottom + left, dx: 2mm, dy: -2mm, box(fill: fill, inset: 1mm, radius: 0.6mm, stack(
    spacing: 1mm,
    text(size: 6pt, fill: colour, bar.label),
    line(length: bar.length * side, stroke: 1pt + colour),
  )))
}

// Shrinks what is taller than `height`, at the same width. `measure` would treble the time and the
// memory, so a page that does not fit fails with the zoom that it needs, and is then set again.
#let fitted(height, body, first-zoom: 1) = {
  let (zoom, endless) = (data.at("zoom", default: first-zoom), 10000mm)
  let check = layout(room => {
    let needed = height / calc.max(endless - room.height, 1mm)
    assert(zoom <= needed, message: "zoom " + str(needed))
  })
  place(scale(zoom * 100%, origin: top + left, block(width: 100% / zoom, height: endless, {
    body
    block(height: 1fr, spacing: 0mm, check)
  })))
}
