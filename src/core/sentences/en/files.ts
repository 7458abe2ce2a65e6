import { plural } from '../../units.ts';

/** What is wrong with a file of records. One that starts in lower case follows its place, in `file.at`. */
export const FILES = {
  'file.line': ({ line }: { line: number }) => `line ${line}`,
  'file.row': ({ line }: { line: number }) => `row ${line}`,
  'file.place': ({ name, position }: { name: string; position: string }) => `${name}, ${position}`,
  'file.at': ({ place, problem }: { place: string; problem: string }) => `${place}: ${problem}`,
  'file.cell': ({ cell, column }: { cell: string; column: string }) => `"${cell}" in column "${column}"`,

  'file.absent': ({ path }: { path: string }) => `${path} does not exist.`,
  'file.cannotBeRead': ({ path, why }: { path: string; why: string }) => `${path} cannot be read: ${why}`,
  'file.checkPath': 'Check the path.',
  'file.notRegular': ({ path }: { path: string }) => `${path} is not a regular file.`,
  'file.notRegularHint': 'It is read more than once, so save the data to a file first.',
  'file.changed': ({ name }: { name: string }) => `${name} changed while it was being read.`,
  'file.changedHint': 'Try again when it is no longer being written.',
  'file.oldWorkbook': 'this is an old .xls workbook, or one with a password.',
  'file.notWorkbook': ({ why }: { why: string }) => `this cannot be read as an xlsx workbook (${why}).`,
  'file.saveAgain': 'Save it again as xlsx, or as CSV.',
  'file.unknownFormat': 'this is not JSON, JSON Lines, CSV or xlsx.',
  'file.unknownFormatHint': 'Export it as one of those.',
  'file.unknownEncoding': 'its text is not all UTF-8, and does not look like Windows-1252.',
  'file.unknownEncodingHint': ({ setting }: { setting: string }) =>
    `Save it as UTF-8, or name its encoding, such as ${setting}.`,
  'file.noEncoding': ({ name }: { name: string }) => `"${name}" is not an encoding.`,
  'file.noEncodingHint': 'Write a name such as windows-1252.',
  'file.notInEncoding': ({ name }: { name: string }) => `it holds bytes that are not ${name} text.`,
  'file.notInEncodingHint': 'Leave "encoding" (--encoding) out, or name the right one.',

  'file.notJson': ({ why }: { why: string }) => `this is not valid JSON (${why}).`,
  'file.extraComma': 'there is a comma too many.',
  'file.wrongBracket': 'a list ends with "}".',
  'file.endsEarly': 'the file ends before its list does.',
  'file.correctOrExport': 'Correct it, or export the file again if it was cut short.',
  'file.longRecord': ({ size }: { size: string }) => `this record is longer than ${size}.`,
  'file.longRecordHint': 'Look there for a quote or bracket that is not closed.',
  'file.recordOrList': ({ paths }: { paths: string[] }) =>
    `this is either one record, or holds its records under "${paths.join('" or "')}".`,
  'file.recordOrListHint': ({ setting, whole }: { setting: string; whole: string }) =>
    `Set ${setting}, or set it to ${whole} for one record.`,
  'file.noList': ({ path }: { path: string }) => `there is no list under "${path}".`,

  'file.openQuote': 'a quoted cell is not closed properly.',
  'file.longRow': ({ size }: { size: string }) => `this row is longer than ${size}.`,
  'file.closeQuote': 'Close the quote. A quote inside a quoted cell is written twice.',
  'file.noSheet': ({ name }: { name: string }) => `there is no sheet "${name}".`,
  'file.twoSheets': ({ one, other }: { one: string; other: string }) =>
    `the records could be in sheet "${one}" or "${other}".`,
  'file.twoSheetsHint': ({ setting }: { setting: string }) => `Choose one, such as ${setting}.`,
  'file.noNames': 'there are no column names.',
  'file.exportAgain': 'Export the file again.',
  'file.valueAsName': ({ cell }: { cell: string }) =>
    `"${cell}" looks like a value, but the column names should be here.`,
  'file.valueAsNameHint': ({ setting }: { setting: string }) =>
    `Add a row of column names, or say where they are, such as ${setting}.`,
  'file.twoColumns': ({ name }: { name: string }) => `two columns are named "${name}".`,
  'file.renameOne': 'Rename one of them.',
  'file.noColumn': ({ name }: { name: string }) => `there is no column "${name}".`,
  'file.strayCell': ({ cell, column }: { cell: string; column: number }) =>
    `"${cell}" is in column ${column}, which has no name.`,
  'file.strayCellHint': ({ position }: { position: string }) =>
    `Name the column, or put quotes around a value that holds the separator. If the names are not in ${position}, set "header" (--header) to where they are.`,
  'file.shortRow': ({ cells, columns }: { cells: number; columns: number }) =>
    `there ${cells === 1 ? 'is' : 'are'} ${plural(cells, 'cell')} for ${columns} columns.`,
  'file.shortRowHint': ({ setting }: { setting: string }) =>
    `Complete the row, or leave out a closing note with ${setting}.`,
  'file.tooManyLines': ({ most }: { most: number }) => `the record that starts here has more than ${most} lines.`,
  'file.tooManyLinesHint': 'Check that the column that names each record is filled in.',
  'file.totals': ({ label }: { label: string }) => `"${label}" looks like a row of totals.`,
  'file.subtotalsHint': ({ setting }: { setting: string }) =>
    `Remove the subtotals, or set ${setting} if they are records.`,
  'file.unitsOrRecord': ({ cells }: { cells: string }) =>
    `"${cells}" looks like a row of units or names, not a record.`,
  'file.leaveOutOrKeep': ({ setting }: { setting: string }) =>
    `Set ${setting} to leave it out, or set it to 0 if it is a record.`,

  'file.uncalculated': ({ column }: { column: number }) => `the formula in column ${column} has not been calculated.`,
  'file.uncalculatedHint':
    'Open the file in a spreadsheet, recalculate it and save it, or export values instead of formulas.',
  'file.errorCell': ({ cell }: { cell: string }) => `${cell} is a spreadsheet's error, so its value is not known.`,
  'file.roundedId': ({ cell }: { cell: string }) => `${cell} is a long number whose last digits were lost.`,
  'file.roundedIdHint':
    'Format the column as text in the spreadsheet, fill it in again from the original, and save the file again.',
  'file.serialDate': ({ cell }: { cell: string }) => `${cell} could be a date that a spreadsheet saved as a number.`,
  'file.decimalsOrThousands': ({ cell }: { cell: string }) => `${cell} could have decimals or thousands.`,
  'file.dayOrMonth': ({ cell }: { cell: string }) => `${cell} could have the day or the month first.`,
  'file.writtenOtherwise': ({ cell, other, position }: { cell: string; other: string; position: string }) =>
    `${cell} is not written like ${other} (${position}).`,
  'file.againstSetting': ({ cell, setting }: { cell: string; setting: string }) => `${cell} does not fit ${setting}.`,
  'file.notAnAmount': ({ cell }: { cell: string }) => `${cell} cannot be read as a number.`,
  'file.notADate': ({ cell }: { cell: string }) => `${cell} cannot be read as a date.`,
  'file.choose': ({ one, other }: { one: string; other: string }) => `Set ${one} or ${other}.`,
  'file.chooseOrText': ({ one, other }: { one: string; other: string }) =>
    `Set ${one} or ${other}, or list the column under "text" (--text) to keep it as it is.`,
  'file.correctOrText': 'Correct it, or list the column under "text" (--text) to keep it as it is.',
  'file.noTime': ({ field }: { field: string }) => `${field} is empty.`,
  'file.notATime': ({ field, value }: { field: string; value: string }) => `${field} is ${value}, not a time.`,
  'file.notATimeHint':
    'Without its time, a record cannot be placed inside or outside the window. Correct it, or remove "time".',
};
