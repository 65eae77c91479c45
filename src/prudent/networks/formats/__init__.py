"""Network files in and out: BIF, XMLBIF, Hugin NET, GeNIe XDSL and UAI."""
