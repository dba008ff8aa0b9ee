// How many messages were written on each day?
// Days are in UTC.
// Topic: What is here
MATCH (m:Message)
WITH date(m.createdAt) AS day, count(*) AS messages WHERE day IS NOT NULL
RETURN day, messages ORDER BY day
