// How does each faction speak of one person, organisation or work?
// The examples are by the surest members, among up to 5,000 mentions. The counts are as of the last analyze.
// Topic: About what
// $name (text): the entity's name, id or an alias
// $limit (integer): rows at most, for each group
WITH /* $name */ "" AS asked
MATCH (e:Entity) WHERE e.id = asked OR toLower(e.name) = toLower(asked) OR asked IN e.aliases
CALL (e) { MATCH (e)<-[:MENTIONS]-(m) WITH m LIMIT 5000 MATCH (c)-[:WROTE]->(m) RETURN m, c }
WITH e, c, head(collect(m)) AS m ORDER BY c.factionConfidence DESC, c.id
WITH e, c.faction AS faction, collect([c, m])[../* $limit */ 3] AS examples
UNWIND examples AS example
WITH e, faction, example[0] AS c, example[1] AS m,
  [i IN range(0, size(e.factionIds) - 1) WHERE e.factionIds[i] = faction][0] AS i
MATCH (m)-[:IN_THREAD]->(t)
RETURN e.name AS entity, faction, e.factionMessages[i] AS messages, e.factionAuthors[i] AS authors, c.id AS citizen,
  c.name AS name, t.id AS thread, m.text AS text
ORDER BY entity, faction
