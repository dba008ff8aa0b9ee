// Which texts were posted word for word by many accounts?
// Topic: Conflict
// $accounts (integer): by so many or more
// $length (integer): of so many characters or more
// $limit (integer): rows at most
MATCH (m:Message)
WITH size(m.text) AS length, collect(m) AS alike, /* $accounts */ 3 AS least WHERE length >= /* $length */ 40
CALL (alike, least) { // one length at a time, so that the server never holds all of the text
  UNWIND alike AS m
  WITH m.text AS text, collect(m) AS copies WHERE size(copies) >= least
  RETURN text, copies
}
UNWIND copies AS m
MATCH (c)-[:WROTE]->(m)
WITH text, least, count(DISTINCT c) AS accounts, count(*) AS messages, collect(DISTINCT c.faction) AS factions,
  min(m.createdAt) AS first, max(m.createdAt) AS last WHERE accounts >= least
RETURN accounts, messages, factions, first, last, text
ORDER BY accounts DESC, text LIMIT /* $limit */ 20
