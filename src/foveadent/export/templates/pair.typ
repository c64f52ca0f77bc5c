#import "page.typ": *

#set document(title: "Dental comparison")
#set text(font: fonts, size: 8.2pt, fill: ink, lang: "en")
#set par(leading: 0.55em, spacing: 0.9em)
#set block(spacing: 3mm)
#set page(
  paper: "a4", margin: (x: 14mm, top: 18mm, bottom: 14mm), footer-descent: 3mm,
  header: text(size: 6.5pt, fill: muted)[
    #breakable(data.remains) and #breakable(data.person) #h(1fr) Report #data.number, #data.made
  ],
  footer: context text(size: 6.5pt, fill: muted)[
    *#data.notice* Only an examiner identifies. #h(1fr) foveadent #data.version #h(3mm)
    Page #counter(page).display("1 of 1", both: true)
  ],
)
#set table(stroke: (_, y) => (bottom: rule), inset: (x: 1.5mm, y: 1.3mm))
#show heading: it => block(above: 5mm, below: 2.5mm, sticky: true, text(10pt, fill: accent, it.body))

#let film(name, height, words) = block(breakable: false, {
  block(width: 100%, height: height, fill: black, below: 1.2mm, align(
    center + horizon, image(name + ".svg", width: 100%, height: 100%, fit: "contain"),
  ))
  text(size: 7pt, words)
})
#let original(it) = film(it.picture, 78mm)[
  *#it.title.*
  #if it.is_original [
    The whole original, whose hash was checked. It is not turned, cropped or bent.
  ] else {
    text(fill: red)[*The original was not found.* This is the gallery's reduced copy, scaled to a
      standard arch.]
  }
]

#block(width: 100%, inset: (bottom: 2.5mm), stroke: (bottom: 1pt + accent), grid(
  columns: (1fr, auto), align: (left, right + bottom), column-gutter: 5mm,
  {
    text(size: 8pt, weight: 700, fill: accent, tracking: 0.6pt)[DENTAL COMPARISON, REPORT #data.number]
    if data.incident != "" [#h(3mm) #breakable(data.incident)]
    v(2.6mm, weak: true)
    text(size: 14pt, weight: 600)[#breakable(data.remains) and #breakable(data.person)]
  },
  text(size: 11pt, weight: 600, data.outcome),
))
#warnings(data.warnings)

#grid(
  columns: (1.25fr, 1fr), column-gutter: 6mm,
  table(
    columns: (auto, 1fr, 1fr), inset: (x: 1.5mm, y: 1.1mm),
    [], caption[Ante-mortem (AM)], caption[Post-mortem (PM)],
    ..data.parties.map(((label, ..sides)) => (quiet(label), ..sides.map(breakable))).flatten(),
  ),
  block(width: 100%, inset: 3mm, fill: tint, radius: 1mm, {
    caption[By film]
    facts(data.film_facts)
    caption[By chart]
    facts(data.chart_facts)
  }),
)
#text(size: 7pt, breakable(data.coverage))
#if data.links.len() > 0 [
  *Fragments of one body.* #data.links.map(breakable).join("; ")
]
#for it in data.films { original(it) }
#if data.exhibits.len() > 0 [
  = Other pictures, which were not searched
  #grid(
    columns: (1fr,) * 3, gutter: 2mm,
    ..data.exhibits.map(((picture, title)) => film(picture, 44mm, breakable(title))),
  )
]

#if data.charts.len() > 0 [
  = Charts
  #for (drawing, words) in data.charts {
    block(breakable: false, {
      image(drawing + ".svg", width: 100%)
      text(size: 7pt)[#breakable(words) #data.notation numbers. What is purple, with a question
        mark, was read off a film by the software, and nobody has confirmed it.]
    })
  }
]
#if data.chart_teeth.len() > 0 {
  table(
    columns: (auto, 1fr, 1fr, auto, auto), inset: (x: 1.5mm, y: 1mm),
    table.header(..("Tooth", "Ante-mortem", "Post-mortem", "Relation", "").map(caption)),
    ..data.chart_teeth.map(((tooth, before, after, relation, remark)) => (
      tooth, before, after, text(fill: if relation == "conflicts" { red } else { ink }, relation),
      quiet(remark),
    )).flatten(),
  )
  text(size: 7pt, data.not_calibrated)
}

#let colours = (alike: accent, explainable: amber, review: red)
#let tooth(it) = {
  set align(center)
  set text(size: 5.8pt)
  set par(leading: 0.35em, spacing: 0.5em)
  set block(spacing: 0.5mm)
  let colour = colours.at(it.kind, default: muted)
  block(width: 100%, inset: 0.9mm, fill: if it.kind == "none" { tint } else { colour }, text(
    size: 7.5pt, weight: 700, fill: if it.kind == "none" { muted } else { white }, it.number,
  ))
  for side in ("am", "pm") {
    if it.kind == "none" { block(width: 100%, height: 17.5mm, fill: tint) } else {
      image(side + "-" + str(it.fdi) + ".svg", width: 100%, height: 17.5mm, fit: "cover")
    }
  }
  v(0.7mm)
  text(fill: colour, it.lines.map(minus).join(linebreak()))
}
#let sides = {
  set text(size: 6pt, fill: muted, weight: 600)
  stack(v(12mm), [AM], v(16.5mm), [PM])
}
#if data.compared != none [
  #let bent = [
    Grey where the films agree, magenta where the post-mortem film is denser, and green where the
    ante-mortem film is. The ante-mortem film was bent smoothly to fit, which makes any two jaws look
    more alike.
  ]
  #if not data.compared.is_intraoral [
    = Overlay
    #film(data.compared.beside.first().pictures.first(), 92mm)[
      #bent
      #if data.compared.mirrored [*Here and in the close-ups, the post-mortem film is turned over.*]
    ]
  ] else [
    = The same teeth in both films
    #for it in data.compared.beside {
      let titles = (
        [AM: #breakable(it.names.at(0))],
        [PM: #breakable(it.names.at(1))#if it.mirrored [, *turned over*]], [Overlay],
      )
      grid(columns: (1fr,) * 3, gutter: 2mm, ..it.pictures.zip(titles).map(((name, title)) => film(name, 48mm, title)))
    }
    #text(size: 7pt, bent)
  ]

  = The films, tooth by tooth
  #block(breakable: false, {
    grid(
      columns: (4.5mm, ..(1fr,) * 16), column-gutter: 0.6mm, row-gutter: 3mm,
      ..data.compared.teeth.chunks(16).map(jaw => (sides, ..jaw.map(tooth))).flatten(),
    )
    text(size: 7pt)[
      #data.notation numbers, with the patient's right on the left. The figure is the correlation of
      the two pictures. Blue is alike, amber is a change that time explains, and red is one that it
      does not. Dental work with a question mark is the software's proposal.
    ]
  })
]

= Discrepancies
#if data.discrepancies.len() == 0 [The software found none.] else {
  table(
    columns: (46mm, auto, 1fr),
    ..data.discrepancies.map(((subject, weight, meaning)) => (
      subject, text(weight: 600, fill: if weight == "To review" { red } else { ink }, weight), meaning,
    )).flatten(),
  )
}

#let side(it) = {
  if it.picture != none { image(it.picture + ".svg", width: 100%) }
  block(above: 1mm, text(size: 7pt, if it.state == "" and it.picture == none { "-" } else { it.state }))
}
#if data.notes.len() > 0 [
  = The examiners' findings, by tooth
  #set table.cell(breakable: false)
  #table(
    columns: (auto, 30mm, 30mm, 1fr),
    table.header(..("Tooth", "Ante-mortem", "Post-mortem", "Finding").map(caption)),
    ..data.notes.map(it => (
      strong(it.tooth), ..it.sides.map(side),
      [*#it.kind.* #breakable(it.text) \ #quiet(breakable(it.examiner))],
    )).flatten(),
  )
]

= Conclusions
#if data.conclusions.len() == 0 [No examiner has recorded one.] else {
  table(
    columns: (auto, auto, 36mm, auto, auto, 1fr),
    table.header(..("No.", "Date", "Examiner", "Conclusion", "Status", "Note").map(caption)),
    ..data.conclusions.map(it => (
      it.number, it.date, breakable(it.examiner),
      if it.stands { strong(it.verdict) } else { strike(it.verdict) },
      it.status, it.notes.map(breakable).join(linebreak()) + [],
    )).flatten(),
  )
}

= Method and limits
A network numbers the teeth, implants and pontics of both films, and describes each of them and six
landmarks of the jaws. Their similarity picks a shortlist. Panoramics are then matched by local features,
registered, and correlated tooth by tooth. Each tooth of an intraoral film is fitted by itself. The score joins these results on a scale of 0 to 1.
Charts are weighed apart from that: a weight is the logarithm of how much likelier the remains' chart
is if they are this person than if they are a stranger, at assumed rates of treatment and of error.

- The score is no probability of identity. "Convincing" means that strangers are estimated to reach
  it no more often than the false-match rate, given how many records were searched and how much of
  the mouth both films show.
- That estimate comes from public research images. The method has not been
  validated on real casework. It has learned intraoral films from simulated ones alone.
- A low score excludes nobody. Years of growth or treatment, and another projection, lower it.
- Tooth numbers and findings are automatic and can be wrong. Restorations are found by brightness
  alone, and milk teeth have no part in the score. One tooth that is alike proves nothing.
- The pictures are compressed for this document. Judge fine detail on the files with the hashes below.

= SHA-256 hashes
#table(
  columns: (1fr, auto, auto),
  table.header([], [], caption[Conclusions on it]),
  ..data.hashes.map(((label, hash, numbers)) => (
    quiet(breakable(label)), text(size: 7pt, ligatures: false, hash), numbers,
  )).flatten(),
)

= Signatures
#let blanks = ("",) * calc.max(0, 2 - data.examiners.len())
#let signers = (data.examiners + blanks).map(name => ("Examiner", name)) + (("For the board", data.board),)
#block(breakable: false, for (role, name) in signers {
  block(breakable: false, grid(
    columns: (1fr, 1fr, 34mm), column-gutter: 6mm, row-gutter: 1.2mm,
    block(inset: (top: 7mm), breakable(name) + hide[.]), [], [],
    ..(role, "Signature", "Date").map(it => block(
      width: 100%, inset: (top: 1.2mm), stroke: (top: 0.5pt + muted), caption(it),
    )),
  ))
})
