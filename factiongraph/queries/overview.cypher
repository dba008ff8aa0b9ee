// How much is there, and from when?
// Topic: What is here
CALL () { MATCH (m:Message) RETURN min(m.createdAt) AS first, max(m.createdAt) AS last }
RETURN COUNT { (:Citizen) } AS citizens, COUNT { (:Message) } AS messages, COUNT { (:Thread) } AS threads,
  COUNT { (:Wall) } AS walls, COUNT { (:Citizen)-[:LINKS_TO]->() } + COUNT { (:Wall)-[:LINKS_TO]->() } AS links,
  COUNT { (:Entity) } AS entities,
  COUNT { (:Faction) } AS factions, first, last
