from .core.errors import InputError as InputError
from .core.findings import Finding as Finding
from .tables.files import read_table as read_table
