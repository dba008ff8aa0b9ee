// Do the factions merely repeat the walls?
// Each citizen counts for their favourite wall.
// Topic: About what
// $label (text): faction, cluster, community, or a saved one such as may_faction
// $limit (integer): walls at most
MATCH (c:Citizen) WHERE c.favouriteWall IS NOT NULL
WITH c.favouriteWall AS wall, c[/* $label */ "faction"] AS faction, count(*) AS citizens WHERE faction IS NOT NULL
WITH wall, sum(citizens) AS total, collect([faction, citizens]) AS parts
ORDER BY total DESC, wall LIMIT /* $limit */ 15
UNWIND parts AS part
RETURN wall, part[0] AS faction, part[1] AS citizens, round(1.0 * part[1] / total, 4) AS shareOfWall
ORDER BY total DESC, wall, faction
