// What was said in one thread, and by which side?
// Topic: About what
// $id (text): the thread's id
// $skip (integer): rows to pass over
// $limit (integer): rows at most
MATCH (t:Thread {id: /* $id */ ""})<-[:IN_THREAD]-(m)
WITH t, m ORDER BY m:Post DESC, m.createdAt, size(m.id), m.id SKIP /* $skip */ 0 LIMIT /* $limit */ 50
OPTIONAL MATCH (c)-[:WROTE]->(m)
RETURN t.title AS title, m.createdAt AS at, c.id AS citizen, c.name AS name, c.faction AS faction,
  [(m)-[:REPLY_TO]->()<-[:WROTE]-(other) | other.name][0] AS answers, m.text AS text
