"""Prints as JSON what VTK's own reader finds in a file."""

import json
import sys

from vtkmodules.vtkIOHDF import vtkHDFReader
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

reader = vtkXdmfReader() if sys.argv[1].endswith("xdmf") else vtkHDFReader()
reader.SetFileName(sys.argv[1])
reader.Update()
image = reader.GetOutputDataObject(0)
cells = []
for number in range(image.GetNumberOfCells()):
    bounds = [0.0] * 6
    image.GetCellBounds(number, bounds)
    cell = {"centre": [(bounds[2 * d] + bounds[2 * d + 1]) / 2 for d in range(3)]}
    for name in ("density", "velocity", "pressure"):
        cell[name] = image.GetCellData().GetArray(name).GetTuple(number)
    cells.append(cell)
data = image.GetFieldData()
fields = {
    data.GetArrayName(n): data.GetArray(n).GetValue(0) for n in range(data.GetNumberOfArrays())
}
print(json.dumps([cells, fields]))
