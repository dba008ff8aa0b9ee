// What did one citizen write, the latest first?
// Topic: Who
// $name (text): a citizen's name or id
// $skip (integer): rows to pass over
// $limit (integer): rows at most
WITH /* $name */ "" AS who
MATCH (c:Citizen) WHERE c.name = who OR c.id = who
MATCH (c)-[:WROTE]->(m)
WITH m, c ORDER BY m.createdAt DESC, m.id SKIP /* $skip */ 0 LIMIT /* $limit */ 20
MATCH (m)-[:IN_THREAD]->(t)
RETURN m.createdAt AS at, t.id AS thread, t.title AS title, m.text AS text
