// Which factions are there?
// Stability above 0.85 is very stable, and below 0.6 is not to be trusted.
// Topic: Who
MATCH (f:Faction)
RETURN f.id AS faction, f.name AS name, COUNT { (f)<-[:MEMBER_OF]-() } AS members, f.confidence AS confidence,
  f.stability AS stability, f.keywords[..8] AS keywords
ORDER BY members DESC, faction
