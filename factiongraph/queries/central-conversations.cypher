// What do the most central members say, in their group's own words?
// Topic: About what
// $faction (integer): one group's id; null for all
// $label (text): faction, or another method's label
WITH /* $label */ "faction" AS label, /* $faction */ null AS wanted
MATCH (:Run)<-[:FOUND_BY]-(g) WHERE toLower(labels(g)[0]) = toLower(label) AND g.id = coalesce(wanted, g.id)
UNWIND range(0, size(g.centralMessages) - 1) AS place
MATCH (c)-[:WROTE]->(m:Message {id: g.centralMessages[place]})-[:IN_THREAD]->(t)
RETURN g.id AS faction, c.id AS citizen, c.name AS name, t.id AS thread, m.text AS text
ORDER BY faction, place
