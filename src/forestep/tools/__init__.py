"""What an agent can call: any typed function, a calculator, a database."""
