from .access import choose_part as choose_part
from .access import read_arrays as read_arrays
from .access import read_json as read_json
from .access import read_text as read_text
from .access import reading_file as reading_file
from .cells import as_label as as_label
from .table import Table as Table
from .table import read_table as read_table
