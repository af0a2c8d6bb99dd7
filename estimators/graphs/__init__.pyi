from .families import FAMILIES as FAMILIES
from .graph import Graph as Graph
from .load import as_graph as as_graph
from .load import load_graphs as load_graphs
from .load import read_graph as read_graph
from .reading import GraphReading as GraphReading
from .truth import known_communities as known_communities
from .truth import truth_attribute as truth_attribute
