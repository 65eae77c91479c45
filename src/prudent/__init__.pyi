from .core.errors import InputError as InputError
from .core.findings import Finding as Finding
