import type { ColumnDataType, ColumnDefinitionBuilder, CreateTableBuilder } from "kysely";

export const required = (column: ColumnDefinitionBuilder) => column.notNull();
export const optional = (column: ColumnDefinitionBuilder) => column;
export const key = (column: ColumnDefinitionBuilder) => column.primaryKey().notNull();
export const pointsTo = (target: string) => (column: ColumnDefinitionBuilder) => column.notNull().references(target);

export function columns(type: ColumnDataType, constrain: typeof required, names: string[]) {
  return (table: CreateTableBuilder<string, string>) =>
    names.reduce((built, name) => built.addColumn(name, type, constrain), table);
}
