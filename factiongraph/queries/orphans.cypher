// Which missing messages are answered most?
// Topic: What is here
// $limit (integer): rows at most
MATCH (m:Message) WHERE m.awaitsParent IS NOT NULL
WITH m.awaitsParent AS missing, count(*) AS replies, min(m.id) AS example
ORDER BY replies DESC, missing LIMIT /* $limit */ 20
MATCH (:Message {id: example})-[:IN_THREAD]->(t)
RETURN missing, replies, t.id AS thread, example
