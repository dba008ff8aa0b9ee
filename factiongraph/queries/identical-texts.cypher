// Which texts were posted word for word by many accounts?
// Topic: Conflict
// $accounts (integer): by so many or more
// $length (integer): of so many characters or more
// $limit (integer): rows at most
MATCH (m:Message) WHERE size(m.text) >= /* $length */ 40
WITH m.text AS text, collect(m) AS copies, /* $accounts */ 3 AS least WHERE size(copies) >= least
UNWIND copies AS m
MATCH (c)-[:WROTE]->(m)
WITH text, least, count(DISTINCT c) AS accounts, count(*) AS messages, collect(DISTINCT c.faction) AS factions,
  min(m.createdAt) AS first, max(m.createdAt) AS last WHERE accounts >= least
RETURN accounts, messages, factions, first, last, text
ORDER BY accounts DESC, text LIMIT /* $limit */ 20
