// What is known of one citizen?
// `factiongraph lookup NAME` gives the reasons for their faction.
// Topic: Who
// $name (text): a citizen's name or id
WITH /* $name */ "" AS who
MATCH (c:Citizen) WHERE c.name = who OR c.id = who
RETURN c.id AS citizen, c.name AS name, c.faction AS faction, c.factionName AS factionName,
  c.factionConfidence AS confidence, c.factionBasis AS basis, c.cluster AS cluster, c.community AS community,
  COUNT { (c)-[:WROTE]->() } AS messages, COUNT { (c)-[:LINKS_TO]-() } AS links, c.favouriteWall AS favouriteWall,
  c.pagerank AS pagerank, c.participation AS participation,
  c.stbmGroup AS stbmGroup, c.fiedlerSide AS fiedlerSide, c.textCluster AS textCluster
ORDER BY citizen
