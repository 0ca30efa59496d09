// The PDF's design. ordiflow.report.writers.typst writes calls to these functions.

#let sans = "Liberation Sans" // in fonts/; the figures are laid out in it
#let serif = "Libertinus Serif" // built into Typst
#let ink = rgb("#1c2630")
#let muted = rgb("#5a6672")
#let line-color = rgb("#d9dfe5")
#let wash = rgb("#f3f6f9")
#let accent = rgb("#0b5c8e")
#let level-colors = (serious: rgb("#b3261e"), warning: rgb("#9a5b00"), note: muted)

#let horizontalrule = line(length: 100%, stroke: line-color)
#let small(body) = text(font: sans, size: 8pt, body)
#let overline(body, fill: accent) = text(font: sans, size: 7.5pt, weight: "bold", fill: fill, body)
#let caption(kind, number, body) = small(text(fill: muted)[#text(fill: ink, weight: "bold")[#kind #number.] #body])

// A short block stays on one page; a long one may break.
#let whole(body, ..style) = context block(breakable: measure(body, width: 476pt).height > 150pt, ..style, body)

#let report(title, subtitle, authors, abstract, body) = {
  set document(title: title, author: authors, date: none)
  set text(font: serif, size: 10.5pt, fill: ink, lang: "en", hyphenate: false)
  set par(leading: 0.58em, spacing: 0.95em)
  set page(
    paper: "a4",
    margin: (x: 2.1cm, top: 1.9cm, bottom: 2.2cm),
    footer: context small(text(fill: muted, grid(
      columns: (1fr, auto),
      gutter: 2em,
      title.clusters().slice(0, calc.min(title.clusters().len(), 100)).join(),
      counter(page).display("1 / 1", both: true),
    ))),
  )
  set list(indent: 0.4em, spacing: 0.75em, marker: text(fill: accent)[•])
  set table(stroke: (x, y) => (bottom: 0.4pt + line-color), inset: (x: 5pt, y: 3.6pt))
  show table: set text(font: sans, size: 8pt)
  show link: set text(fill: accent)
  show heading: set text(font: sans, size: 9.5pt)
  show heading: set block(above: 1.7em, below: 0.9em)
  show heading.where(level: 2): set text(size: 11.5pt, fill: accent)
  show heading.where(level: 1): it => block(
    width: 100%, above: 22pt, below: 11pt, sticky: true, inset: (bottom: 5pt),
    stroke: (bottom: 0.6pt + line-color), text(size: 14pt, it.body),
  )
  show raw.where(block: false): set text(size: 0.95em)
  show raw.where(block: true): it => whole(text(size: 7pt, it), width: 100%, fill: wash, inset: 8pt)
  show <refs>: set text(size: 9pt)
  show <refs>: set block(spacing: 0.75em)
  // A line may break between boxes, so a long id stays on the page without gaining a character.
  let breakable(word) = word.text.clusters().chunks(6).map(part => box(part.join())).join()
  show regex("\\S{45,}"): breakable
  show table: it => { show regex("\\S{31,}"): breakable; it }

$if(own-logo)$
  image("$own-logo$", height: 1.1cm, fit: "contain", alt: "Logo")
$endif$
  block(below: 14pt, text(font: sans, size: 20pt, weight: "bold", title))
  if subtitle != "" { block(text(font: sans, size: 9.5pt, fill: muted, subtitle)) }
$if(html-too)$
  block(small[#link("report.html")[Interactive report] · #link("../index.html")[All reports]])
$endif$
  if authors != () { block(text(font: sans, size: 9.5pt, authors.join(", "))) }
  if abstract != "" { par(abstract) }
  body
}

// At one scale, so that the type in all figures matches, unless that would not fit.
#let picture(source, width: 476pt, height: 380pt) = {
  let scale = calc.min(0.7pt, width / source.width, height / source.height)
  image(source.path, width: source.width * scale, alt: source.alt)
}

#let lead(body) = block(sticky: true, par(body))

#let target(anchor) = if anchor != "" [#metadata(none)#label(anchor)]

#let chart(number, source, text, anchor, ..size) = block(breakable: false, width: 100%, above: 12pt, below: 14pt, {
  target(anchor)
  align(center, picture(source, ..size))
  block(above: 5pt, caption("Figure", number, text))
})

#let data-table(number, text, parts, anchor) = {
  block(sticky: true, above: 14pt, below: 5pt, target(anchor) + caption("Table", number, text))
  for columns in parts {
    let rows = range(columns.first().cells.len())
    // A narrow table is not stretched so far that the eye loses its rows.
    let stretch = calc.min(476pt / columns.map(column => column.width).sum(), 1.8)
    whole(below: 14pt, table(
      columns: columns.map(column => column.width * stretch),
      align: columns.map(column => column.align),
      // Text that follows a column of numbers keeps its distance, where there is room.
      inset: (x, y) => (
        left: if x > 0 and stretch > 1.2 and columns.at(x).align == left { 14pt } else { 5pt }, right: 5pt, y: 3.6pt,
      ),
      fill: (x, y) => if y == 0 { wash },
      table.header(..columns.map(column => table.cell(align: column.align + bottom, strong(column.name)))),
      ..rows.map(row => columns.map(column => column.cells.at(row))).flatten(),
    ))
  }
}

#let aside(summary) = block(sticky: true, above: 14pt, text(font: sans, size: 9pt, weight: "bold", fill: muted, summary))

#let pointer(anchor, title) = context {
  let place = query(label(anchor)).first().location()
  link(place, box(small[#title, p.~#place.page()]))
}

#let see-also(anchor, topics) = par[#pointer(anchor, "Supplement")#small(text(fill: muted)[: #topics.join(" · ")])]

#let finding(level, name, message, evidence) = whole(
  spacing: 7pt, inset: (left: 8pt, y: 3pt), stroke: (left: 2pt + level-colors.at(level)),
  grid(columns: (40pt, 1fr), pad(top: 1.5pt, overline(name, fill: level-colors.at(level))), {
    message
    for (anchor, title) in evidence [ #pointer(anchor, title)#h(3pt)]
  }),
)

#let glance(answers) = block(width: 100%, fill: wash, inset: 11pt, radius: 3pt, grid(
  columns: (72pt, 1fr), column-gutter: 10pt, row-gutter: 12pt,
  ..answers.map(((question, sentences)) => (
    pad(top: 1.5pt, overline(question)),
    sentences.map(sentence => block(spacing: 7pt, sentence)).join(),
  )).flatten(),
)) + [#metadata(none)<after-glance>]

// The main figure follows the summary, and shrinks a little if it can then stay on that page.
#let main-chart(source, text, anchor) = context {
  let number = query(<main-number>).first().value
  let used = locate(<after-glance>).position().y + measure(caption("Figure", number, text), width: 476pt).height
  let left = 29.7cm - 2.2cm - used - 20pt
  chart(number, source, text, anchor, height: if left < 200pt { 380pt } else { calc.min(left, 380pt) })
}

#let see-main(number, anchor) = par[#metadata(number)<main-number>#pointer(anchor, "See Figure " + number)]

$body$
