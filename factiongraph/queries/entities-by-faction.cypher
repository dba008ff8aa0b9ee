// Which names are mentioned most, and by which faction?
// As of the last analyze.
// Topic: About what
// $limit (integer): entities at most
MATCH (e:Entity) WHERE e.factionIds IS NOT NULL
WITH e ORDER BY e.authorCount DESC, e.id LIMIT /* $limit */ 15
UNWIND range(0, size(e.factionIds) - 1) AS i
MATCH (f:Faction {id: e.factionIds[i]})
RETURN e.id AS entity, e.name AS name, f.id AS faction, e.factionMessages[i] AS messages, e.factionAuthors[i] AS authors,
  round(1.0 * e.factionAuthors[i] / f.size, 4) AS shareOfMembers
ORDER BY e.authorCount DESC, entity, faction
