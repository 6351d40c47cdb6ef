"""Bad minutes that tests and the chaos run give a scratch desk."""
