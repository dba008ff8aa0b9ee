// Which sites are cited most, and by which faction?
// Topic: About what
// $label (text): faction, cluster, community, or a saved one such as may_faction
// $limit (integer): sites at most
MATCH (s:Site)
WITH s, COUNT { (s)<-[:CITES]-() } AS cited ORDER BY cited DESC, s.id LIMIT /* $limit */ 15
MATCH (s)<-[:CITES]-()<-[:WROTE]-(c)
WITH s.id AS site, cited, c[/* $label */ "faction"] AS faction, count(*) AS messages, count(DISTINCT c) AS authors
ORDER BY cited DESC, site, faction
RETURN site, faction, messages, authors
