"""The only code that talks to Neo4j: the managed server, schema, load, export and write-back."""
