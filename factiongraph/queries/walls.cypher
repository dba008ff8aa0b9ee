// Which walls are there, and how large?
// Topic: What is here
// $limit (integer): rows at most
MATCH (w:Wall)
OPTIONAL MATCH (w)<-[:ON_WALL]-(t)
WITH w, t, CASE WHEN t IS NULL THEN 0 ELSE COUNT { (t)<-[:IN_THREAD]-() } END AS written
RETURN w.name AS wall, w.id AS id, count(t) AS threads, sum(written) AS messages
ORDER BY messages DESC, id LIMIT /* $limit */ 50
