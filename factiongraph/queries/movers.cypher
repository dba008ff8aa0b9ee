// Who changed faction between the last two runs?
// `factiongraph runs OLD NEW` compares any two.
// Topic: Who
// $before (text): the earlier label, such as may_faction
// $after (text): the later label
// $limit (integer): rows at most
WITH /* $before */ "previousFaction" AS earlier, /* $after */ "faction" AS later
MATCH (c:Citizen) WHERE c[earlier] <> c[later]
RETURN c.id AS citizen, c.name AS name, c[earlier] AS was, c[later] AS now, c[later + "Confidence"] AS confidence,
  c.messageCount AS messages
ORDER BY confidence DESC, citizen LIMIT /* $limit */ 50
