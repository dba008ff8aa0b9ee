// Do factions answer each other, or keep to themselves?
// Ties are replies, mentions and links. overChance is observed over expected. As of the last analyze.
// Topic: Conflict
MATCH (a:Faction)-[r:ANSWERS]->(b:Faction)
RETURN a.id AS faction, b.id AS answers, r.replies AS replies, r.ties AS ties, r.overChance AS overChance
ORDER BY faction, answers
