check = expect = None
