// Whose ties spread most evenly over the factions?
// Participation is 0 for ties to one faction only. It is weighed by the number of ties.
// Where people answer their opponents, a bridge is someone who also answers their own side.
// Topic: Who
// $least (number): only those with ties of this weight or more
// $limit (integer): rows at most
MATCH (c:Citizen) WHERE c.participation > 0 AND c.tieWeight >= /* $least */ 5
RETURN c.id AS citizen, c.name AS name, c.faction AS faction, c.participation AS participation, c.tieWeight AS ties,
  c.withinDegree AS withinDegree
ORDER BY participation * log(1 + ties) DESC, citizen LIMIT /* $limit */ 20
