"""The local web page: recognise, record and teach."""
