// Who is most like one citizen?
// Alike in whom they meet and what they name. Opponents often are.
// Topic: Who
// $name (text): a citizen's name or id
// $limit (integer): rows at most
WITH /* $name */ "" AS who
MATCH (c:Citizen) WHERE c.name = who OR c.id = who
MATCH (c)-[alike:SIMILAR_TO]-(other)
RETURN other.id AS citizen, other.name AS name, other.faction AS faction, max(alike.score) AS score
ORDER BY score DESC, citizen LIMIT /* $limit */ 10
