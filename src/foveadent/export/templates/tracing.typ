#import "page.typ": *

#let title = "Cephalometric analysis"
#show: report.with(title)

#let drawing(side) = box(width: side, height: side, fill: rgb("#10151b"), radius: 1.2mm, clip: true, {
  let (lines, marks, bar, has_picture) = data.drawing
  if has_picture { place(image("picture.svg", width: side, height: side)) }
  for it in lines { segment(it.ends, side, 0.55pt + rgb(it.colour)) }
  for it in marks {
    let (x, y) = spot(it.at, side)
    if it.radius > 0 { disc(x, y, it.radius * side, stroke: 0.3pt + rgb(it.colour)) }
    disc(x, y, 0.38mm, fill: rgb(it.colour))
  }
  for it in marks {
    let name = text.with(size: 6pt, weight: 600)
    label-at(it, side, name(stroke: (paint: black, thickness: 1.1pt, join: "round"), it.name))
    label-at(it, side, name(fill: white, it.name))
  }
  scale-bar(bar, side, white, fill: black.transparentize(35%))
})

#let summary = {
  if data.verdict != none {
    block(width: 100%, fill: tint, inset: 3mm, radius: 1.2mm, stack(
      spacing: 2.2mm,
      caption[Skeletal pattern],
      text(size: 13pt, weight: 600, fill: accent, data.verdict.class),
      minus(data.verdict.reason),
    ))
  }
  facts(data.facts)
  warnings(data.warnings)
  if data.absent != "" { text(size: 6.5pt, fill: muted)[*Not measured:* #data.absent] }
}

#let sign-off = grid(
  columns: (2fr, 1fr), column-gutter: 4mm, inset: (top: 1.2mm), stroke: (top: rule),
  caption[Checked by], caption[Date],
)

#let chart-width = 42mm
#let chart-x(at) = (calc.clamp(at / data.reach, -1, 1) + 1) / 2 * chart-width
#let severity(row) = {
  let far = if row.chart == none { 0 } else { calc.abs(row.chart.at) }
  if far > 2 { red } else if far > 1 { amber } else { ink }
}

#let chart(row, height) = box(width: chart-width, height: height, if row.chart != none {
  let (at, margin) = row.chart
  let band(reach, colour) = place(
    dx: chart-x(-reach), rect(width: chart-x(reach) - chart-x(-reach), height: height, fill: colour),
  )
  band(2, rgb("#eff6f1"))
  band(1, rgb("#d2e8d9"))
  place(line(start: (chart-x(0), 0mm), end: (chart-x(0), height), stroke: 0.4pt + rgb("#8fb79b")))
  let (x, y, colour) = (chart-x(at), height / 2, severity(row))
  let ends = (start: (chart-x(at - margin), y), end: (chart-x(at + margin), y))
  place(line(..ends, stroke: 0.7pt + colour))
  if calc.abs(at) > data.reach {
    let back = x - at / calc.abs(at) * 1.8mm
    place(polygon(fill: colour, (x, y), (back, y - 0.95mm), (back, y + 0.95mm)))
  } else {
    disc(x, y, 0.75mm, fill: colour)
  }
})

#let cells(row, height) = (
  [#breakable(row.name)#footnote-mark(row.note)],
  text(weight: 600, fill: severity(row), minus(row.value)),
  quiet(row.unit),
  quiet(row.margin),
  minus(row.norm),
  text(fill: severity(row), minus(row.deviation)),
  chart(row, height),
  text(size: 6.3pt, fill: muted)[#breakable(row.source)#if row.unconfirmed [ †]],
)

#let measurements(height) = {
  set text(size: calc.min(7.8pt, height * 0.72))
  grid(
    columns: (20mm, 1fr, 9mm, 7.5mm, 10mm, 18mm, 9mm, chart-width + 5mm, 25mm),
    align: (left, left, right, left, left, left, right, center, left).map(side => side + horizon),
    inset: (x, _) => if x == 3 { (left: 0.7mm) } else if x < 7 { (y: 0.25em) } else { 0mm },
    grid.header(
      ..([Analysis], [Measurement], [Value], [], [90%], [Norm], [Off by], [Deviation], [Source])
        .map(it => pad(bottom: 1mm, caption(it))),
    ),
    ..for section in data.sections {
      let name = pad(top: height / 2 - 0.6em, text(weight: 600, fill: accent, section.title))
      (grid.hline(stroke: rule), grid.cell(rowspan: section.rows.len(), align: top, name))
      for row in section.rows { cells(row, height) }
    },
    grid.hline(stroke: rule),
  )
}

#let legend = text(size: 6.3pt, fill: muted)[
  Red points are the model's, each in a ring that holds the true point nine times in ten; green points
  were set by hand. *90%* carries the rings into the value. In the chart the darker band is the norm
  (one standard deviation, or the stated range), the lighter band is twice as wide, and an arrow is off
  the scale. Norms depend on age, sex and population. † Figure or attribution unconfirmed.
  #notes(data.notes)
]

#let count = data.sections.map(section => section.rows.len()).sum(default: 0)
#let row-height = calc.clamp(138 / calc.max(count, 1), 3.2, 4.4) * 1mm
#let side = calc.clamp(226 - count * row-height.mm(), 80, 102) * 1mm

#fitted(271mm, {
  heading-for(title)
  grid(
    columns: (side, 1fr), column-gutter: 5mm,
    drawing(side), grid.cell(inset: (bottom: 12mm), summary),
  )
  v(-8mm)
  pad(left: side + 5mm, bottom: 3mm, sign-off)
  if count > 0 { measurements(row-height) }
  legend
})
