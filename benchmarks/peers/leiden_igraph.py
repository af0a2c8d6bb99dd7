"""Communities of an edge list by igraph's Leiden, for modularity: leiden_igraph.py EDGES"""

import json
import random
import sys

import igraph

random.seed(0)
found = igraph.Graph.Read_Edgelist(sys.argv[1], directed=False).community_leiden("modularity")
print(json.dumps({"membership": dict(enumerate(found.membership))}))
