"""Communities of an edge list by networkx's Louvain: louvain_networkx.py EDGES"""

import json
import sys

import networkx as nx

groups = nx.community.louvain_communities(nx.read_edgelist(sys.argv[1], nodetype=int, data=False), seed=0)
print(json.dumps({"membership": {node: number for number, nodes in enumerate(groups) for node in nodes}}))
