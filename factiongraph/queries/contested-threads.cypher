// In which threads do the factions meet most?
// Dissent is the messages by others than the thread's largest faction. As of the last analyze.
// Topic: Conflict
// $limit (integer): rows at most
MATCH (t:Thread) WHERE t.dissent IS NOT NULL
WITH t ORDER BY t.dissent + t.crossReplies DESC, t.id LIMIT /* $limit */ 20
RETURN t.id AS thread,
  coalesce(t.title, left(COLLECT { MATCH (t)<-[:IN_THREAD]-(p:Post) RETURN p.text LIMIT 1 }[0], 120)) AS title,
  [(t)-[:ON_WALL]->(w) | w.name][0] AS wall, COUNT { (t)<-[:IN_THREAD]-() } AS messages, t.dissent AS dissent,
  t.crossReplies AS crossReplies
