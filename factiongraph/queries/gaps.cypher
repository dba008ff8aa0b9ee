// What is missing: parents, opening posts, authors, texts, dates, labels?
// Topic: What is here
CALL () { MATCH (m:Message) RETURN count(m) AS messages, count(m.createdAt) AS dated }
UNWIND [
  ["replies whose parent is missing", COUNT { (m:Message) WHERE m.awaitsParent IS NOT NULL }, messages],
  ["threads without an opening post", COUNT { (t:Thread) } - COUNT { (:Post) }, COUNT { (:Thread) }],
  ["messages without an author", messages - COUNT { ()-[:WROTE]->(:Message) }, messages],
  ["messages without text", COUNT { (m:Message) WHERE m.text IS NULL }, messages],
  ["messages without a date", messages - dated, messages],
  ["citizens without a faction", COUNT { (c:Citizen) WHERE c.faction IS NULL }, COUNT { (:Citizen) }]
] AS row
RETURN row[0] AS gap, row[1] AS count, row[2] AS total
